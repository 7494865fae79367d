cluster: m1 w1 w2 w3
groups:
  w1:
    labels: { tier: fast, node-role.kubernetes.io/gpu: '' }
    taints: [{ key: gpu, value: 'true', effect: NoExecute }]
    kubelet: { maxPods: 200 }
  w3: { labels: { tier: slow }, kubelet: { maxPods: 50 } }
hosts:
  w2: { facts: { groupKubelet: { maxPods: 50 } } }
  w3: { facts: { groupKubelet: { maxPods: 50 } } }
nodes:
  w1: { labels: { tier: slow } }
  w2:
    labels: { tier: slow, theirs: stays }
    taints: [{ key: old, effect: NoSchedule }, { key: theirs, effect: NoSchedule }]
    owned: { labels: [tier], taints: ['old:NoSchedule'] }
  w3: { labels: { tier: slow }, owned: { labels: [tier], taints: [] } }
