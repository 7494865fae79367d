cluster: m1 m2 m3 w1 w2
file: m1 m3 w1 w2
hosts: { m3: dead }
request: { hosts: m2, force: m2 }
