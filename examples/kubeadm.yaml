# A load balancer of your own in front of the API, and kubeadm's documents. Give only what you change.
apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata:
  name: tuned
spec:
  hosts:
    - roles: [master]
      ips: [192.0.2.11-192.0.2.13]
    - roles: [node]
      ips: [192.0.2.21, 192.0.2.22]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controlPlaneEndpoint: 192.0.2.10:6443
networking:
  podSubnet: 10.244.0.0/16
apiServer:
  certSANs: [api.example.com]
  extraArgs:
    - name: event-ttl
      value: 4h
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 200
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: ipvs
