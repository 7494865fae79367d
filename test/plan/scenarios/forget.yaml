cluster: m1 w1
file: m1
hosts:
  w1: { is: dead fenced, record: { phase: tombstone } }
command: forget w1
