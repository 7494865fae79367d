# w1 is off, w2 has left the file, and w3 would get a new balancer.
cluster: m1 w1 w2 w3 w4
file: m1 m2 w1 w3 w4
hosts:
  w1:
    {
      is: dead,
      record:
        &resting {
          maintenance: { who: ann@laptop, folder: ann, at: 2029-12-31T22:00:00.000Z },
          cordonedFor: maintenance,
          removal: { ourCordon: true, baseline: [] },
        },
    }
  w2: { record: *resting }
  w3: { record: *resting }
status: true
