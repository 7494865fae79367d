cluster: m1 m2 m3 w1 w2 w3
file: m1 m2 m4 w1 w4
hosts: { w3: dead }
request: { force: w3 }
settings:
  more:
    hooks:
      - { on: before-join, roles: [node], file: ./mount-disks.sh, script: secret }
      - { on: after-join, roles: [master, node], script: secret }
      - { on: before-remove, roles: [master, node], file: ./deregister.sh, script: secret, timeoutMs: 60000 }
      - { on: after-remove, roles: [node], script: secret }
