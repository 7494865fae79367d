cluster: m1 m2 m3 w1
command: rotate-ca
hosts: { m2: dead }
