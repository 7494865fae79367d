cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1 w2 s1
hosts:
  m3: { is: dead, record: { failure: { since: '2029-12-31T23:19:00Z' } } }
command: failover m3
