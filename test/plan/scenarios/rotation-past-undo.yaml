cluster: m1 m2 m3
command: undo-rotation
record: { caRotation: { from: a, to: b, phase: dropping } }
