cluster: m1 m2 w1
file: m1 w1
apiServers: m2
