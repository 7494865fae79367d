cluster: m1 w1 w2
hosts: { w2: dead }
command: reset
