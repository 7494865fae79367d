cluster: m1 w1
file: m1 w1 w2 w3 w4 w5
hosts:
  w2: { facts: { machineId: id of w1 } }
  w3: { facts: { machineId: template } }
  w4: { facts: { machineId: template } }
