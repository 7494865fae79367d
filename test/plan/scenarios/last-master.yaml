cluster: m1 w1
file: w1
request: { hosts: m1, force: m1 }
