cluster: m1 w1
newEndpoint: api.example.com:6443
