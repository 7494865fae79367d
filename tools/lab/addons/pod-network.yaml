# The least pod network. Each host has its own range in /etc/lab-cni, and the lab routes that range to it.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: lab-network, namespace: kube-system }
spec:
  selector: { matchLabels: { app: lab-network } }
  template:
    metadata: { labels: { app: lab-network } }
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{ operator: Exists }]
      volumes:
        - { name: from, hostPath: { path: /etc/lab-cni } }
        - { name: to, hostPath: { path: /etc/cni/net.d, type: DirectoryOrCreate } }
      initContainers:
        - name: install
          image: lab.invalid/busybox:1
          command: [/bin/busybox, cp, /from/10-lab.conflist, /to/]
          volumeMounts:
            - { name: from, mountPath: /from, readOnly: true }
            - { name: to, mountPath: /to }
      containers:
        - name: idle
          image: lab.invalid/busybox:1
