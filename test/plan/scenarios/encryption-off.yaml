cluster: m1 m2 m3 w1
record: { encryption: complete }
hosts:
  m1: &writes
    facts: { encryption: { flag: /etc/kubernetes/pki/muster-encryption.yaml, config: { keyName: k, writes: true } } }
  m2: *writes
  m3: *writes
