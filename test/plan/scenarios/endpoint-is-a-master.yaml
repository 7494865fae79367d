cluster: m1 m2 m3 w1 w2
file: m2 m3 w1 w2
endpoint: 192.0.2.11:6443
