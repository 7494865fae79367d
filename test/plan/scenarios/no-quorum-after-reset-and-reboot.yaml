cluster: m1 m2
hosts: { m1: rebooted, m2: reset }
