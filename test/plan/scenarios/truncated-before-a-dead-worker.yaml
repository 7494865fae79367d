cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1
hosts: { w2: dead }
documents:
  was: { cluster: { apiServer: { extraArgs: [{ name: encryption-provider-config, value: /etc/enc.yaml }] } } }
