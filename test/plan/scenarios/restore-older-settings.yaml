cluster: m1 w1
documents: { was: { kubelet: { maxPods: 200 } }, is: { kubelet: { maxPods: 200 } } }
command: restore
