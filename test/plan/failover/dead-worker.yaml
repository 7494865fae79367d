cluster: m1 w1
hosts: { w1: dead }
