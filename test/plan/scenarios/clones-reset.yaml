cluster: m1 w1 w2
command: reset
hosts:
  w1: { facts: { hostname: w2 } }
  w2: { record: { machineId: id of w1 }, facts: { machineId: id of w1, hostname: renamed } }
