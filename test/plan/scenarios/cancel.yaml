cluster: m1 m2 m3 w1 w2
hosts:
  m3: { record: { phase: removing, removal: { ourCordon: true, baseline: [] } } }
  w2: { record: { phase: wiping } }
status: true
