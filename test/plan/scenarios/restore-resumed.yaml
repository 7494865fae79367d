cluster: m1 m2 w1
hosts:
  m2: { is: no-member, record: { phase: wiping } }
record: { restore: { phase: reconciled, seed: 192.0.2.11, backup: hash, token: token } }
command: restore
