cluster: m1 w1 w2 w3
command: end-maintenance w1 w2 w3
hosts:
  w1:
    {
      record:
        &resting {
          maintenance: { who: ann@laptop, folder: ann, at: 2029-12-31T22:00:00.000Z },
          cordonedFor: maintenance,
          removal: { ourCordon: true, baseline: [] },
        },
    }
  w2: { is: dead, record: *resting }
