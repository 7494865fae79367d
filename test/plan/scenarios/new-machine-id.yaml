cluster: m1 w1 w2
file: m1 w1
hosts:
  w2: { facts: { machineId: made anew } }
request: { acceptedKeys: w2 }
