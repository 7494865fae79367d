# shellcheck shell=bash disable=SC2154
# The certificates that kubeadm signs on a master.

# Prints `path base64` for each, and for each CA and its key.
print_certificate_files() {
  local path
  for path in /etc/kubernetes/{admin,super-admin,controller-manager,scheduler}.conf \
    /etc/kubernetes/pki/{apiserver{,-etcd-client,-kubelet-client},front-proxy-client,etcd/{server,peer,healthcheck-client}}.crt \
    /etc/kubernetes/pki/{ca,front-proxy-ca,etcd/ca}.{crt,key}; do
    [ ! -s "$path" ] || echo "$path $(base64 -w0 "$path")"
  done
}

# etcd and the API server read their certificates again by themselves. Given: paths, texts, parts (to restart).
replace_certificate_files() {
  local index path part
  for index in "${!paths[@]}"; do
    path=$(realpath "${paths[index]}") && cp -p "$path" "$path.draft" && printf '%s' "${texts[index]}" > "$path.draft" &&
      sync "$path.draft" && mv -f "$path.draft" "$path" || return
  done
  for part in $parts; do end_part "$part"; done
}
