cluster: m1 m2 m3 w1 w2
command: undo-rotation
record: { caRotation: { from: a, to: b, phase: issuing, publishedAt: 1 } }
hosts:
  m1: &reissued { facts: { caHistory: [a, b], caStage: reissue-kubelet a b } }
  m2: *reissued
  m3: *reissued
  w1: *reissued
