cluster: m1 m2 m3 w1
command: maintenance m2 w1
hosts:
  {
    m3:
      {
        record:
          {
            maintenance: { who: ann@laptop, folder: ann, at: 2029-12-31T22:00:00.000Z },
            cordonedFor: maintenance,
            removal: { ourCordon: true, baseline: [] },
          },
      },
  }
