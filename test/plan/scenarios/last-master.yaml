cluster: m1 w1
file: w1
request: { scope: m1, force: m1 }
