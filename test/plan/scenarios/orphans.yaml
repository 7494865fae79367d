cluster: m1 m2 m3 w1 w2
hosts: { m2: no-node, m3: no-member, w2: dead no-node }
status: true
