cluster: m1 m2
hosts:
  m1: { facts: { certificates: [{ name: apiserver.crt, expires: 0 }] } }
  m2: dead
command: recover m1 m2
