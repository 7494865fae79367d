cluster: m1 w1 w2
file: m1
hosts:
  w1: { is: fenced, record: { phase: tombstone }, facts: { kubernetesFiles: [] } }
  w2: { is: fenced, record: { phase: tombstone, wipeBegun: true }, facts: { kubernetesFiles: [] } }
