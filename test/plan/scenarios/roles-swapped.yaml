cluster: m1 m2 m3 w1 w2 w3
file: m1:node m2:node m3:node w1:master w2:master w3:master
