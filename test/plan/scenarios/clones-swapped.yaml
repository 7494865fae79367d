cluster: m1 w1 w2
file: m1 w2
hosts:
  w1: { facts: { nodeName: w2 } }
  w2: { record: { machineId: id of w1 }, facts: { machineId: id of w1, nodeName: w1 } }
