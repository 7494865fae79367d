# Takes from a fresh lab host all that a rootfs image installs.
set -eu
systemctl disable --now kubelet containerd
rm -rf /etc/systemd/system/{kubelet,containerd}.service{,.d} /usr/lib/systemd/system/containerd.service
rm -rf /usr/bin/{containerd*,ctr,runc,kubeadm,kubelet,kubectl} /usr/sbin/runc /usr/lib/cni
rm -rf /etc/containerd /var/lib/containerd /run/containerd
systemctl daemon-reload
