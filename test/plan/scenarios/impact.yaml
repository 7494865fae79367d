cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1
settings: { drain: { deleteLocalData: true } }
workloads:
  pods:
    - { name: web-1, node: w2, owner: ReplicaSet, labels: { app: web } }
    - { name: pg-0, node: w2, owner: StatefulSet, labels: { app: pg }, emptyDirs: [scratch] }
    - { name: train-1, node: w2, owner: ReplicaSet, requests: { cpu: 6000 } }
    - { name: debug, node: w2 }
    - { name: logs-1, node: w2, owner: DaemonSet }
  budgets:
    - { name: web, allowed: 1, selector: { matchLabels: { app: web } } }
    - { name: pg, allowed: 0, selector: { matchLabels: { app: pg } } }
