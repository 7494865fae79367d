cluster: m1 m2 m3 w1
hosts: { m1: moved, m2: dead, m3: dead }
