cluster: m1 m2 m3 w1 w2
strays: { w8: '', w7: '', m9: learner no-node }
status: true
