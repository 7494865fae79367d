cluster: m1 m2 m3 w1
endpoint: old.example.com:6443
newEndpoint: new.example.com:443
