apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: {name: prod}
spec:
  env: [SITE=north]
  ssh: {user: ops, passwd: päss, port: 1}
  hosts:
    - {ips: [127.0.0.11-127.0.0.13], roles: [master]}
    - {ips: [127.0.0.21], roles: [node, amd64], env: [RACK=2]}
    - {ips: [127.0.0.31], roles: [spare]}
---
apiVersion: muster/v1
kind: Settings
drain: {timeout: 10m}
failover: {enabled: true, period: 2m, powerOffCommand: 'true'}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 200
