cluster: m1 m2 m3
file: m1 m3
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
