cluster: m1 m2 m3
file: m1 m2 m3
hosts:
  m2: { record: { phase: joining } }
  m3: { is: learner no-node, record: { phase: joining } }
