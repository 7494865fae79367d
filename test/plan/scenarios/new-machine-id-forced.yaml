cluster: m1 w1 w2
file: m1 w1
hosts:
  w2: { facts: { machineId: made anew } }
nodes:
  w2: { machineId: made anew, lease: { stamp: stamp, ageMs: 0, renewalSeen: true } }
request: { force: w2 }
