# A refused login is no death: it is drained, and never marked out of service.
cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1
hosts: { w2: refuses-login }
request: { force: w2 }
