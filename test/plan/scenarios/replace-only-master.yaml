cluster: m1 w1
file: m2 w1
