# w2 was down when the others got their certificates.
cluster: m1 m2 m3 w1 w2
command: finish-rotation
status: true
record: { caRotation: { from: a, to: b, phase: issuing, publishedAt: 1 } }
hosts:
  m1: &reissued { facts: { caHistory: [a, b], caStage: reissue-kubelet a b } }
  m2: *reissued
  m3: *reissued
  w1: *reissued
