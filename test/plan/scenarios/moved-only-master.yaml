cluster: m1 w1
hosts: { m1: moved }
