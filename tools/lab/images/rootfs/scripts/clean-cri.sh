source "$(dirname "$0")/common.sh"

# Containers and their shims outlive containerd.
for container in /run/containerd/runc/k8s.io/*; do
  if [ -d "$container" ]; then runc --root /run/containerd/runc/k8s.io delete --force "${container##*/}" || true; fi
done
systemctl kill --signal KILL containerd 2> /dev/null || true
remove_unit containerd
unmount_below /run/containerd
unmount_below "$1"
rm -rf --one-file-system "$1" /run/containerd /etc/containerd /opt/cni /opt/containerd
rm -f /usr/bin/{containerd,containerd-shim-runc-v2,runc}
