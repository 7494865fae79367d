# shellcheck shell=bash disable=SC2154
# Jobs that change a member in place. Given: version, config, and for an upgrade install_command or rootfs.

version_of() { if [ "$1" = kubeadm ]; then kubeadm version -o short; else kubelet --version | cut -d' ' -f2; fi; }

install_component() {
  [ "$(version_of "$1")" != "$version" ] || return 0
  if [ -n "$rootfs" ]; then
    local program
    for program in "$@"; do install "$rootfs/bin/$program" "$(command -v "$program" || echo "/usr/bin/$program")" || return; done
  else
    (export MUSTER_VERSION=$version MUSTER_COMPONENT=$1 && bash <(printf '%s\n' "$install_command")) ||
      fail 'upgrade.installCommand failed.'
  fi
  hash -r
  [ "$(version_of "$1")" = "$version" ] || fail "After the install, $1 is $(version_of "$1"), and not $version."
}

# Given also: is_first, flags.
upgrade_control_plane() {
  install_component kubeadm || return
  if [ -n "$is_first" ]; then kubeadm upgrade apply "$version" --yes "${flags[@]}"; else kubeadm upgrade node "${flags[@]}"; fi
}

# Given also: is_worker, flags.
upgrade_kubelet() {
  install_component kubeadm || return
  [ -z "$is_worker" ] || kubeadm upgrade node "${flags[@]}" || return
  install_component kubelet kubectl && systemctl daemon-reload || return
  # A new kubelet would replace the static pods some seconds after its start, when the next master might be down too.
  if [ -n "$is_worker" ]; then systemctl restart kubelet; else restart_control_plane; fi
}

upload_config() {
  with_config kubeadm init phase upload-config all || return
  [ -z "$with_proxy" ] || with_config kubeadm init phase addon kube-proxy
}

reconfigure_control_plane() {
  local part pki=/etc/kubernetes/pki
  local -A manifests pods
  for part in "${PARTS[@]:1}"; do manifests[$part]=$(< "$MANIFESTS/$part.yaml") pods[$part]=$(pod_of "$part"); done

  # kubeadm keeps a certificate that is there, whatever names it has. The API server takes up a new one by itself.
  mkdir "$work/old" && mv "$pki"/apiserver.{crt,key} "$work/old/"
  with_config kubeadm init phase certs apiserver || { mv "$work"/old/* "$pki/"; return 1; }
  with_config kubeadm init phase control-plane all || return

  for part in "${PARTS[@]:1}"; do
    [ "$(< "$MANIFESTS/$part.yaml")" != "${manifests[$part]}" ] || continue
    has_new_pod "$part" "${pods[$part]}" || end_part "$part"
    within 180 has_new_pod "$part" "${pods[$part]}" || fail "$part did not start with its new configuration."
  done
}

# Given also: flags.
reconfigure_kubelet() { kubeadm upgrade node phase kubelet-config "${flags[@]}" && systemctl restart kubelet; }
