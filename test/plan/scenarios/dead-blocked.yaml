cluster: m1 m2 m3 w1 w2
file: m1 m2 m4 w1 w2 w3
hosts: { m3: dead }
