# w1 is not wiped for a join that etcd would refuse.
cluster: m1 m2 m3 w1 w2
file: m1 m2 m3 w1:master w2
hosts: { m3: dead }
