cluster: m1 m2 m3 w1 w2 w3 w4
file: m1 m2 m3
documents:
  was: { cluster: { apiServer: { extraArgs: [{ name: encryption-provider-config, value: /etc/enc.yaml }] } } }
