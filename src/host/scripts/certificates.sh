# shellcheck shell=bash disable=SC2154
# Renews what the CA has signed. None of this needs the API, so it works when everything has expired.

# Given: config.
renew_control_plane() {
  begin_change || return
  # An older copy may have expired since.
  [ ! -d "$ROLLBACK/$change" ] || drop_copy || return
  save_files /etc/kubernetes/pki/{apiserver*,front-proxy-client,etcd/{server,peer,healthcheck-client}}.{crt,key} \
    /etc/kubernetes/{admin,super-admin,controller-manager,scheduler}.conf || return
  with_config kubeadm certs renew all && restart_parts "${PARTS[@]}"
}

# On a master. Prints a certificate and its key for the kubelet of a Node. Given: config, node.
issue_kubelet_credentials() {
  local kubeconfig
  kubeconfig=$(with_config kubeadm kubeconfig user --org system:nodes --client-name "system:node:$node") || return
  awk '$1 ~ /^client-(certificate|key)-data:$/ { print $2 }' <<< "$kubeconfig" | while read -r data; do base64 -d <<< "$data"; done
}

# Reads the credentials from standard input. From then on the kubelet rotates them itself.
install_kubelet_credentials() {
  local folder current file
  read_kubelet_flags
  # The kubelet's root-dir does not move its certificates.
  folder=${kubelet_flags[cert-dir]:-/var/lib/kubelet/pki}
  current=$folder/kubelet-client-current.pem
  file=$folder/kubelet-client-$(date +%F-%H-%M-%S).pem
  umask 077
  mkdir -p "${file%/*}" && cat > "$file" && grep -q 'END.*PRIVATE KEY' "$file" && ln -sfn "$file" "$current" || return
  sed -i -E "s#(client-(certificate|key))-data: .*#\\1: $current#" /etc/kubernetes/kubelet.conf && systemctl restart kubelet
}
