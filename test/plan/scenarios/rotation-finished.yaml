# It was killed just before its last snapshot.
cluster: m1 w1
command: finish-rotation
caHistory: [a, b]
