cluster: m1 w1 w2
newEndpoint: api.example.com:6443
hosts: { w2: dead }
