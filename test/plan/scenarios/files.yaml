cluster: m1 m2 m3 w1 w2
settings:
  more:
    files:
      - { path: /etc/audit.yaml, sha256: new, mode: 0o600, owner: root, roles: [master], restart: [kube-apiserver] }
      - { path: /etc/motd, sha256: same, mode: 0o644, owner: root, roles: [master, node], restart: [] }
hosts:
  m1:
    facts:
      files:
        - &motd { path: /etc/motd, restart: [], found: { sha256: same, mode: 0o644, user: [root], group: [root] } }
        - { path: /etc/audit.yaml, restart: [kube-apiserver], found: { sha256: old } }
  m2: { facts: { files: [{ path: /etc/motd, restart: [] }] } }
  w2: { facts: { files: [*motd, { path: /etc/chrony.conf, restart: [chronyd], hasOriginal: true, found: {} }] } }
