# A host that is down holds up no other.
cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1 w2 w3
hosts: { w2: dead }
status: true
