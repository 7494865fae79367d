cluster: m1 m2 m3 w1 w2
command: maintenance m3 w1
workloads:
  pods: [{ name: web-1, owner: ReplicaSet, node: w1 }]
