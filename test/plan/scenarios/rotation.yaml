cluster: m1 m2 m3 w1 w2
command: rotate-ca
hosts: { w2: dead }
