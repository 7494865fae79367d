cluster: m1 w1 w2
file: m1 w1
nodes:
  w2: { machineId: another, addresses: [192.0.2.99] }
