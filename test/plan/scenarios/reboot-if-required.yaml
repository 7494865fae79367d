cluster: m1 w1 w2
command: reboot
reboot: { ifRequired: true }
boots: { w1: { isRebootRequired: false }, w2: { isRebootRequired: false } }
