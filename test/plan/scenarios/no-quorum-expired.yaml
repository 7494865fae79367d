cluster: m1 m2
hosts:
  m2: { is: etcd-down, facts: { certificates: [{ name: etcd-server, expires: 0 }] } }
