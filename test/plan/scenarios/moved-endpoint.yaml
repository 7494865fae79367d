cluster: m1 w1
endpoint: 192.0.2.11:6443
newEndpoint: null
hosts: { m1: moved }
