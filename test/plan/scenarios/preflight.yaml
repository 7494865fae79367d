cluster: m1 w1
file: m1 m2 w1 w2 w3 w4 w5 w6 w7 w8 w9
hosts:
  m2: { facts: { hasEtcdData: true, clockAheadMs: 90000 }, joinFacts: { listeningPorts: [6443, 2379], swapOn: true } }
  w2: { facts: { hostname: w1 } }
  w3: { joinFacts: { kubeadm: null, kubelet: null, criSocket: null } }
  w4: { joinFacts: { kubeadm: v1.31.2, kubelet: v1.31.2 } }
  w5: { facts: { ca: theirs, kubernetesFiles: [/etc/kubernetes/kubelet.conf] } }
  w6: refuses-login
  w7: dead
  w8: { facts: { hostname: localhost } }
