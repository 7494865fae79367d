cluster: m1 w1
record: { restore: { phase: restored, seed: 192.0.2.11, backup: hash, token: token } }
documents:
  was: { cluster: { apiServer: { extraArgs: [{ name: encryption-provider-config, value: /etc/enc.yaml }] } } }
