cluster: m1 m2 m3 w1 w2
file: w2 m3 m1 w1 m2
password: changed
status: true
