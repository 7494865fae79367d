source "$(dirname "$0")/common.sh"

remove_unit kubelet
remove_unit image-cri-shim
rm -rf /opt/image-cri-shim /usr/bin/{image-cri-shim,crictl} /etc/image-cri-shim.yaml /run/image-cri-shim.sock
unmount_below /var/lib/kubelet
rm -rf --one-file-system /usr/bin/{kubeadm,kubelet,kubectl} /etc/lab-release /var/lib/kubelet
