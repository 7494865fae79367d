cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1 w3
hosts:
  w2: { record: { addedBy: { who: ann@laptop, folder: hers, at: '2029-12-30T10:00:00.000Z' } } }
documents:
  was: { cluster: { apiServer: { extraArgs: [{ name: encryption-provider-config, value: /etc/enc.yaml }] } } }
