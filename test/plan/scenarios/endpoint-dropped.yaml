cluster: m1 w1
file: m1 m2 m3 w1
endpoint: 192.0.2.11:6443
newEndpoint: null
