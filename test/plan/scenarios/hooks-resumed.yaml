cluster: m1 w1 w2
file: m1 w1
hosts:
  w1: { record: { hooksDue: true } }
  w2: { record: { phase: wiping } }
status: true
settings:
  more:
    hooks:
      - { on: before-join, roles: [node], file: ./mount-disks.sh, script: secret }
      - { on: after-join, roles: [master, node], script: secret }
      - { on: before-remove, roles: [master, node], file: ./deregister.sh, script: secret, timeoutMs: 60000 }
      - { on: after-remove, roles: [node], script: secret }
