cluster: m1
file: m1 w2
hosts:
  w2: { facts: { hostname: w1 } }
fences: w1
