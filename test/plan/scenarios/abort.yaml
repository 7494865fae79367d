cluster: m1 m2 m3 w1 w2
hosts:
  m3: { is: no-member, record: { phase: removing } }
  w2: { record: { phase: removing, removal: { ourCordon: false, baseline: [] } } }
command: abort
