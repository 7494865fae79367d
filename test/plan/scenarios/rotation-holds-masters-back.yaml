cluster: m1 w1
file: m1 m2 m3 w1 w2
record: { caRotation: { from: a, to: b, phase: issuing } }
