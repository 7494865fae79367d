cluster: m1 w1 w2
file: m1 w1 w2 s1
hosts:
  w2: { is: dead, record: { failure: { since: '2029-12-31T23:19:00Z' } } }
groups:
  w2:
    roles: [node, gpu]
    labels: { tier: fast, rack: a }
    taints: [{ key: gpu, effect: NoSchedule }]
    kubelet: { maxPods: 200 }
  s1: { labels: { rack: b } }
settings: { more: { files: [{ path: /etc/gpu.conf, roles: [gpu], restart: [] }] } }
command: failover w2
