cluster: m1 m2 m3 w1 w2 w3
version: v1.33.4
