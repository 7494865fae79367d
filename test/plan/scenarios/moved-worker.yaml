cluster: m1 w1 w2
hosts: { w1: moved }
