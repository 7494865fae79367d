cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1 w3
offline: true
