cluster: m1 w1 w2
hosts: { w2: dead }
command: reset
settings:
  more:
    hooks:
      - { on: before-join, roles: [node], file: ./mount-disks.sh, script: secret }
      - { on: after-join, roles: [master, node], script: secret }
      - { on: before-remove, roles: [master, node], file: ./deregister.sh, script: secret, timeoutMs: 60000 }
      - { on: after-remove, roles: [node], script: secret }
