cluster: m1 w1
hosts:
  m1: { facts: { certificates: [{ name: apiserver.crt, expires: 0 }] } }
command: restore
