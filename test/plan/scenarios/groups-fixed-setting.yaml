cluster: m1 w1
groups: { w1: { kubelet: { cpuManagerPolicy: static } } }
