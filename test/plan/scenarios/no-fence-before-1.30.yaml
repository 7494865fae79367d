cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1
version: v1.29.9
hosts: { w2: dead }
request: { force: w2 }
