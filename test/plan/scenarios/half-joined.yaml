cluster: m1 m2 w1
file: m1 m2 m3 w1
hosts:
  m2: { is: learner no-node, record: { phase: joining } }
status: true
