cluster: m1 m2 m3 w1 w2
hosts: { m3: moved }
