cluster: m1 m2 w1
file: m1 w1
nodes: { m1: { ready: false } }
