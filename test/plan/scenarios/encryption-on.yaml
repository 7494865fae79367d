cluster: m1 m2 m3 w1
settings: { more: { encryptSecrets: true } }
