cluster: m1 w1
version: v1.33.4
