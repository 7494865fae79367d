# w1 is down and cordoned now, but takes the pod of w2 by then.
cluster: m1 w1 w2
command: reboot
hosts:
  w1:
    is: dead
    record:
      cordonedFor: reboot
      removal: { ourCordon: true, baseline: [] }
      reboot: { who: ann, folder: ann, at: 2029-12-31T23:50:00.000Z, named: [], begun: { bootId: first, until: 0 } }
  w2: { record: { reboot: { who: ann, folder: ann, at: 2029-12-31T23:50:00.000Z, named: [] } } }
workloads:
  pods: [{ name: web-1, owner: ReplicaSet, node: w2 }]
