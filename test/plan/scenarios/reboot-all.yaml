cluster: m1 m2 m3 w1 w2 w3 w4
command: reboot
reboot: { runTimeoutMs: 1800000, maxUnavailable: 2 }
hosts:
  {
    w4:
      {
        record:
          {
            maintenance: { who: ann@laptop, folder: ann, at: 2029-12-31T22:00:00.000Z },
            cordonedFor: maintenance,
            removal: { ourCordon: true, baseline: [] },
          },
      },
  }
