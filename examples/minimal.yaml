# One master and one worker, reached as root with your SSH agent or default key.
apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata:
  name: minimal
spec:
  hosts:
    - roles: [master]
      ips: [192.0.2.11]
    - roles: [node]
      ips: [192.0.2.21]
