# shellcheck shell=bash disable=SC2154
# Renews what the CA has signed. None of this needs the API, so it works when everything has expired.

# Given: config.
renew_control_plane() { with_config kubeadm certs renew all && restart_control_plane; }

# On a master. Prints a certificate and its key for the kubelet of a Node. Given: config, node.
issue_kubelet_credentials() {
  local kubeconfig
  kubeconfig=$(with_config kubeadm kubeconfig user --org system:nodes --client-name "system:node:$node") || return
  awk '$1 ~ /^client-(certificate|key)-data:$/ { print $2 }' <<< "$kubeconfig" | while read -r data; do base64 -d <<< "$data"; done
}

# The kubelet goes on to rotate them by itself. Given: kubelet_dir, and the credentials on standard input.
install_kubelet_credentials() {
  local current=$kubelet_dir/pki/kubelet-client-current.pem file
  file=$kubelet_dir/pki/kubelet-client-$(date +%F-%H-%M-%S).pem
  umask 077
  mkdir -p "${file%/*}" && cat > "$file" && grep -q 'END.*PRIVATE KEY' "$file" && ln -sfn "$file" "$current" || return
  sed -i -E "s#(client-(certificate|key))-data: .*#\\1: $current#" /etc/kubernetes/kubelet.conf && systemctl restart kubelet
}
