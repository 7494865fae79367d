cluster: m1 m2
hosts: { m2: reset }
