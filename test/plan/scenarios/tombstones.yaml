# w1 has returned, w2 is still off, and another machine has the address of m3.
cluster: m1 m2 m3 w1 w2
file: m1 m2
hosts:
  m3: { is: new-key fenced, record: { phase: tombstone } }
  w1: { is: fenced, record: { phase: tombstone } }
  w2: { is: dead fenced, record: { phase: tombstone } }
status: true
