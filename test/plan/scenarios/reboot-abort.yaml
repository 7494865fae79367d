cluster: m1 w1 w2
command: abort
hosts:
  w1:
    {
      record:
        {
          cordonedFor: reboot,
          removal: { ourCordon: true, baseline: [] },
          reboot: &due { who: ann@laptop, folder: ann, at: 2029-12-31T23:50:00.000Z, named: [] },
        },
    }
  w2: { record: { reboot: *due } }
