cluster: m1 w1
hosts:
  m1: dead
  w1: { record: { phase: joining } }
