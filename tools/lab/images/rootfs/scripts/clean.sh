source "$(dirname "$0")/common.sh"

remove_unit kubelet
unmount_below /var/lib/kubelet
rm -rf --one-file-system /usr/bin/{kubeadm,kubelet,kubectl} /etc/lab-release /var/lib/kubelet
