# m1 is done, and m3 is still down from its reboot. That is no reason to state an outage for m2.
cluster: m1 m2 m3 w1
command: reboot
status: true
hosts:
  m2: { record: &due { reboot: { who: ann@laptop, folder: ann, at: 2029-12-31T23:50:00.000Z, named: [] } } }
  m3:
    is: dead
    record:
      cordonedFor: reboot
      removal: { ourCordon: true, baseline: [] }
      reboot:
        {
          who: ann@laptop,
          folder: ann,
          at: 2029-12-31T23:50:00.000Z,
          named: [],
          begun: { bootId: first, until: 1893456600000, daemonSets: [] },
        }
  w1: { record: *due }
