cluster: m1 w1
file: w1
request: { only: m1, force: m1 }
