# shellcheck shell=bash disable=SC2154
# A job that rebuilds etcd as a cluster of one from this master's own data. Each phase leaves a mark, so a second run
# carries on where the first ended. Given: token, etcd_dir, name, peer_url.
set -e
readonly MANIFESTS=/etc/kubernetes/manifests
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)
# Inside the data folder, which may be a disk of its own, so that every move is a rename.
readonly KEPT=$etcd_dir/before-$token
readonly STAGE=/var/lib/muster/$token

etcd_pid() { pids_with comm -x etcd | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
etcd_has_stopped() { [ -z "$(etcd_pid)" ]; }

# Hosts have no etcd tools, but etcd's image has. Newer ones restore with etcdutl, older ones with etcdctl.
borrow_tool() {
  local tool
  for tool in "/proc/$(etcd_pid | head -1)"/root/usr/local/bin/etcd{utl,ctl}; do
    if [ -x "$tool" ]; then cp "$tool" "$STAGE/draft" && mv "$STAGE/draft" "$STAGE/tool" && return; fi
  done
  return 1
}

start_control_plane() {
  local manifest
  for manifest in "$STAGE"/*.yaml; do mv "$manifest" "$MANIFESTS/"; done
  systemctl restart kubelet
}

rebuild() {
  local bump=()
  # A revision from the future makes every watcher list again, instead of trusting its cache.
  ! "$STAGE/tool" snapshot restore --help | grep -q bump-revision || bump=(--bump-revision 1000000000 --mark-compacted)
  rm -rf "$etcd_dir/restoring" &&
    ETCDCTL_API=3 "$STAGE/tool" snapshot restore "$etcd_dir/member/snap/db" --skip-hash-check "${bump[@]}" \
      --data-dir "$etcd_dir/restoring" --name "$name" --initial-cluster "$name=$peer_url" \
      --initial-advertise-peer-urls "$peer_url" --initial-cluster-token "$token" && sync
}

mkdir -p "$STAGE"
if [ ! -d "$KEPT" ]; then
  [ -x "$STAGE/tool" ] || within 90 borrow_tool || fail 'etcd is not running here, so its restore tool cannot be had.'
  for part in "${PARTS[@]}"; do [ ! -e "$MANIFESTS/$part.yaml" ] || mv "$MANIFESTS/$part.yaml" "$STAGE/"; done
  etcd_pid | xargs -r kill 2> /dev/null || true
  # Without etcd, the API server would spend its whole grace period on shutting down.
  pids_with comm -x kube-apiserver | xargs -r kill -KILL 2> /dev/null || true
  if ! within 60 etcd_has_stopped || ! rebuild; then
    start_control_plane
    fail 'etcd could not be rebuilt. Its data is as it was.'
  fi
  mv "$etcd_dir/member" "$KEPT"
fi
[ -d "$etcd_dir/member" ] || mv "$etcd_dir/restoring/member" "$etcd_dir/member"
sync
start_control_plane
rm -rf "$STAGE" "$etcd_dir/restoring"
echo "The old data is in $KEPT."
