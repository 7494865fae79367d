cluster: m1 m2 m3 w1
hosts: { m1: rebooted, m2: dead, m3: dead }
command: recover m1 m2
