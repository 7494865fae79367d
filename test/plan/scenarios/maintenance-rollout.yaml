cluster: m1 w1 w2
hosts:
  {
    w1:
      {
        record:
          {
            maintenance: { who: ann@laptop, folder: ann, at: 2029-12-31T22:00:00.000Z },
            cordonedFor: maintenance,
            removal: { ourCordon: true, baseline: [] },
          },
      },
  }
documents: { is: { kubelet: { maxPods: 200 } } }
