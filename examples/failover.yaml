# `muster watch` replaces a host that stays dead for ten minutes with a spare.
apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata:
  name: resilient
spec:
  hosts:
    - roles: [master]
      ips: [192.0.2.11-192.0.2.13]
    - roles: [node]
      ips: [192.0.2.21-192.0.2.24]
    - roles: [spare]
      ips: [192.0.2.31]
---
apiVersion: muster/v1
kind: Settings
drain:
  timeout: 10m
nodeDownPodDeletionPolicy: delete-both-statefulset-and-deployment-pod
failover:
  enabled: true
  period: 10m
