# shellcheck shell=bash disable=SC2154
# Jobs that rebuild etcd as a cluster of one member. A second run sees from the files how far the first got, and
# continues from there. Given: token, etcd_dir, name, peer_url.

# The old data stays inside the data folder, which may be a separate disk, so that every move is a rename.
readonly KEPT=$etcd_dir/before-$token
readonly STAGE=$REBUILD/$token
# etcd-tool.sh has put it there.
readonly TOOL=$REBUILD/tool

stop_control_plane() {
  local part
  mkdir -p "$STAGE" || return
  for part in "${PARTS[@]}"; do [ ! -e "$MANIFESTS/$part.yaml" ] || mv "$MANIFESTS/$part.yaml" "$STAGE/" || return; done
  end_control_plane
}

start_control_plane() {
  local manifest
  for manifest in "$STAGE"/*.yaml; do mv "$manifest" "$MANIFESTS/"; done
  systemctl restart kubelet
}

can_bump_revision() { ETCDCTL_API=3 "$TOOL" snapshot restore --help | grep -q bump-revision; }

# restore_to FOLDER FILE OPTION…
restore_to() {
  local bump=()
  # A higher revision makes every watcher list again instead of trusting its cache.
  ! can_bump_revision || bump=(--bump-revision 1000000000 --mark-compacted)
  rm -rf "$1" && ETCDCTL_API=3 "$TOOL" snapshot restore "${@:2}" "${bump[@]}" --data-dir "$1"
}

# rebuild FILE OPTION…
rebuild() {
  restore_to "$etcd_dir/restoring" "$@" --name "$name" --initial-cluster "$name=$peer_url" \
    --initial-advertise-peer-urls "$peer_url" --initial-cluster-token "$token" && sync
}

finish_rebuild() {
  if [ -d "$etcd_dir/restoring/member" ]; then
    # The old data has been moved away, so any data here belongs to an etcd that started empty.
    end_part etcd
    rm -rf "$etcd_dir/member"
    mv "$etcd_dir/restoring/member" "$etcd_dir/member"
  fi
  sync
  start_control_plane
  rm -rf "$REBUILD" "$etcd_dir/restoring"
  [ ! -d "$KEPT" ] || echo "The old data is in $KEPT."
}

# Rebuilds from this master's own data.
recover() {
  set -e
  mkdir -p "$STAGE"
  if [ ! -d "$KEPT" ]; then
    if ! stop_control_plane || ! rebuild "$etcd_dir/member/snap/db" --skip-hash-check; then
      start_control_plane
      fail 'etcd could not be rebuilt. Its data is unchanged.'
    fi
    mv "$etcd_dir/member" "$KEPT"
  fi
  finish_rebuild
}

# The backup's Secrets need the backup's key, or none, whatever this master has had since. Its own stays for the old data.
use_key_of_backup() {
  local key=$STAGE/files$ENCRYPTION manifest=$STAGE/kube-apiserver.yaml flag=--encryption-provider-config
  if [ -e "$ENCRYPTION" ] && [ "$(< "$ENCRYPTION")" != "$(cat "$key" 2> /dev/null)" ]; then
    mv "$ENCRYPTION" "$ENCRYPTION.before-$token"
  fi
  [ ! -e "$key" ] || install -D -m 600 "$key" "$ENCRYPTION"
  [ -e "$manifest" ] || return 0
  if [ -e "$key" ]; then
    sed -i -E -e "/$flag=/d" -e "s#^( *- )kube-apiserver\$#&\\n\\1$flag=$ENCRYPTION#" "$manifest"
  else
    sed -i "\\#$flag=$ENCRYPTION#d" "$manifest"
  fi
}

# Rebuilds from $STAGE/snapshot.db and the backup's files in $STAGE/files. Given also: config, lineage, own_address.
restore() {
  set -e
  stop_control_plane
  [ -d "$KEPT" ] || [ ! -d "$etcd_dir/member" ] || mv "$etcd_dir/member" "$KEPT"
  rm -rf "$etcd_dir/member"

  put "$JOIN_MARKER" "$lineage finished"
  write_ca_history
  (cd "$STAGE/files" && find . -type f | while read -r file; do [ -e "/$file" ] || install -D -m 600 "$file" "/$file"; done)
  use_key_of_backup
  [ -z "$own_address" ] || point_endpoint "$own_address"
  if [ ! -e "$STAGE/kube-apiserver.yaml" ]; then
    with_config kubeadm init phase certs all
    with_config kubeadm init phase kubeconfig all
    with_config kubeadm init phase kubelet-start
    link_kubeconfig
  fi

  # No API server may meet an empty etcd, or the kubelets would stop every pod. So the new manifest is set aside too.
  systemctl --quiet enable kubelet
  systemctl stop kubelet
  with_config kubeadm init phase etcd local
  stop_control_plane
  rebuild "$STAGE/snapshot.db"
  [ -e "$STAGE/kube-apiserver.yaml" ] || with_config kubeadm init phase control-plane all
  finish_rebuild
}

# Reads the snapshot from standard input. Given also: paths, contents.
receive_backup() {
  umask 077
  mkdir -p "$STAGE" && rm -rf "$STAGE/files" && place_files "$STAGE/files" && cat > "$STAGE/snapshot.db"
}
