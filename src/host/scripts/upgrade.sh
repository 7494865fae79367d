# shellcheck shell=bash disable=SC2154
# Jobs that change a joined host in place. Given: version, config, and for an upgrade install_command or the
# folder with the new programs.

install_component() {
  [ "$(version_of "$1")" != "$version" ] || return 0
  [ ! -e "$ROLLBACK/$1-$version" ] || mv -f "$ROLLBACK/$1-$version" "$(path_of "$1")" || return
  if [ -n "$folder" ]; then
    local program
    for program in "$@"; do install "$folder/$program" "$(command -v "$program" || echo "/usr/bin/$program")" || return; done
  else
    (export MUSTER_VERSION=$version MUSTER_COMPONENT=$1 && bash <(printf '%s\n' "$install_command")) ||
      fail 'upgrade.installCommand failed.'
  fi
  hash -r
  [ "$(version_of "$1")" = "$version" ] || fail "After the install, $1 is $(version_of "$1"), and not $version."
}

# Given also: through_shim, and flags unless there is a config.
kubeadm_upgrade() {
  [ -z "$through_shim" ] || lead_crictl_to_shim || return
  if [ -n "$config" ]; then with_config kubeadm upgrade "$@"; else kubeadm upgrade "$@" "${flags[@]}"; fi
}

# Given also: is_first.
upgrade_control_plane() {
  begin_change && save_files "$(path_of kubeadm)" && install_component kubeadm || return
  hand_over_vip
  if [ -n "$is_first" ]; then kubeadm_upgrade apply "$version" --yes; else kubeadm_upgrade node; fi && drop_copy
}

restore_kubeadm() {
  local path
  path=$(path_of kubeadm)
  lock_changes && [ -e "$ROLLBACK/$change/files$path" ] || return 0
  set_aside kubeadm && copy_file "$ROLLBACK/$change/files$path" "$path" && drop_copy
}

# Given also: is_worker.
upgrade_kubelet() {
  begin_change && save_files "$(path_of kubelet)" "$KUBELET_CONFIG" /var/lib/kubelet/kubeadm-flags.env || return
  install_component kubeadm || return
  [ -z "$is_worker" ] || kubeadm_upgrade node || return
  install_component kubelet kubectl && systemctl daemon-reload || return
  # A master's pods are restarted now. The new kubelet would do it seconds later, when the next master might be down
  # too.
  if [ -n "$is_worker" ]; then restart_parts; else restart_parts "${PARTS[@]}"; fi
}

# kubeadm init takes a worker's lone ca.crt for an external CA, and would then ask for a master's certificates.
# shellcheck disable=SC2016
without_pki() { unshare --mount "$BASH" -c 'mount -t tmpfs tmpfs /etc/kubernetes/pki && exec "$@"' - "$@"; }

# kubeadm writes the manifest of a first master. A member that lost its data would then start a cluster of its own, so
# the flags that say which cluster it joined are kept.
write_etcd_manifest() {
  mkdir "$work/etcd" && KUBEADM_INIT_DRYRUN_DIR=$work/etcd with_config kubeadm init phase etcd local --dry-run > /dev/null || return
  awk '/^ *- --initial-cluster(-state)?=/ { if (NR == FNR) kept = kept $0 "\n"; else { printf "%s", kept; kept = "" }; next }
    NR != FNR' "$MANIFESTS/etcd.yaml" "$(find "$work/etcd" -name etcd.yaml)" > "$work/etcd.yaml" &&
    chmod 600 "$work/etcd.yaml" && copy_file "$work/etcd.yaml" "$MANIFESTS/etcd.yaml"
}

# Needs no API. Given also: with_etcd, with_control_plane, with_kubelet, undo_seconds, and group_kubelet, encryption_config
# and the values of update_files where those change.
reconfigure() {
  local part parts=() files=() noted pki=/etc/kubernetes/pki
  local -A manifests
  [ -z "$with_control_plane" ] || files+=("$MANIFESTS"/kube-{apiserver,controller-manager,scheduler}.yaml "$pki"/apiserver.{crt,key})
  [ -z "$with_etcd" ] || files+=("$MANIFESTS/etcd.yaml")
  [ -z "$with_kubelet" ] || files+=("$KUBELET_CONFIG")
  lock_changes && (umask 077 && mkdir -p "$ROLLBACK/$change/files") || return
  save_files "${files[@]}" && schedule_rollback "$undo_seconds" || return

  [ -z "${with_files-}" ] || { note_restarts "${restarts[@]}" && update_files; } || return
  [ ! -v group_kubelet ] || write_or_delete "$GROUP_KUBELET" "$group_kubelet" || return
  [ ! -v encryption_config ] || { note_restarts kube-apiserver && write_or_delete "$ENCRYPTION" "$encryption_config"; } || return

  if [ -n "$with_kubelet" ]; then
    # A real run of this phase would also replace the flags that the kubelet got when it joined.
    mkdir "$work/kubelet" || return
    KUBEADM_INIT_DRYRUN_DIR=$work/kubelet with_config without_pki kubeadm init phase kubelet-start --dry-run || return
    copy_file "$(find "$work/kubelet" -name config.yaml)" "$KUBELET_CONFIG" || return
  fi
  if [ -n "$with_etcd" ]; then write_etcd_manifest && parts+=(etcd) || return; fi
  if [ -n "$with_control_plane" ]; then
    for part in "${PARTS[@]:1}"; do manifests[$part]=$(cat "$MANIFESTS/$part.yaml"); done
    # kubeadm keeps a certificate that is there, whatever names it has. The API server takes up a new one by itself.
    rm -f "$pki"/apiserver.{crt,key}
    with_config kubeadm init phase certs apiserver && with_config kubeadm init phase control-plane all || return
    for part in "${PARTS[@]:1}"; do
      [ "$(< "$MANIFESTS/$part.yaml")" = "${manifests[$part]}" ] && is_running "$part" || parts+=("$part")
    done
  fi
  # These include what an earlier, unconfirmed run may not have got to.
  mapfile -t noted < <(noted_restarts | grep .)
  restart_units "${noted[@]}" || return
  for part in "${PARTS[@]}"; do [[ " ${noted[*]} " != *" $part "* ]] || parts+=("$part"); done
  [[ " ${noted[*]} " != *" kubelet "* ]] || with_kubelet=yes
  [ -z "$with_kubelet${parts[*]}" ] || restart_parts "${parts[@]}"
}
