cluster: m1 m2 m3 w1 w2 w3 w4 w5
file: m1 m2 w3 w4 w5
hosts:
  m3:
    record: { etcdDataDir: /var/lib/etcd, preexisting: [/etc/kubernetes/kms.key], morePreexisting: 40 }
    facts: { folders: [{ kind: etcd, path: /mnt/etcd }], copiedFiles: [/etc/audit/policy.yaml] }
  w1:
    record: { preexisting: [], usedFolders: [{ kind: kubelet, path: /mnt/old }] }
    facts: { folders: [{ kind: kubelet, path: /mnt/new }, { kind: kubelet-pki, path: /var/lib/kubelet/pki }] }
  w2: { record: { usedFolders: [{ kind: kubelet, path: /mnt/../etc }, { kind: kubeadm, path: /home/ops }] } }
