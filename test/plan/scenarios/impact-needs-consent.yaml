cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1
workloads:
  pods:
    - { name: debug, node: w2, emptyDirs: [scratch] }
