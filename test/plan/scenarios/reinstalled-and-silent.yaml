# Nobody is left to probe m2, but the answer from m1's address shows that our connection works.
cluster: m1 m2
hosts: { m1: reinstalled, m2: dead }
