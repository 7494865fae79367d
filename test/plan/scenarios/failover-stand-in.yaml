# apply agrees that s1 has the place of w2.
cluster: m1 w1 w2 s1
file: m1 w1 w2 s1 s2
hosts:
  w2: { is: dead fenced, record: { phase: tombstone, failure: { since: '2029-12-31T23:19:00Z', poweredOff: true } } }
  s1: { record: { standsInFor: 192.0.2.22 } }
status: true
