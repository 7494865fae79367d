cluster: m1 w1
command: finish-rotation
