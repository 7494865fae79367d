# shellcheck shell=bash disable=SC2154
# Finds a program that can restore a snapshot, before anything is stopped. Hosts have none, but most of etcd's images
# have: newer ones etcdutl, older ones etcdctl. Needs control-plane.sh, etcd-rebuild.sh and, for unit_flags, balancer.sh.
readonly TOOL_POD=muster-etcd-tool

# A tool of another minor version may write data that this etcd cannot read. Given: minor, unless the image's tag has none.
can_restore() {
  ETCDCTL_API=3 "$1" snapshot restore --help 2>&1 | grep -q -e --data-dir &&
    ETCDCTL_API=3 "$1" version 2>&1 | grep -qF "version: $minor"
}

# take_tool FILE… keeps the first that can restore.
take_tool() {
  local file
  for file in "$@"; do
    [ -f "$file" ] && install -D -m 700 "$file" "$TOOL.draft" && can_restore "$TOOL.draft" && mv -f "$TOOL.draft" "$TOOL" && return
  done
  rm -f "$TOOL.draft"
  return 1
}

borrow_from() { take_tool "/proc/$1"/root/usr/local/bin/etcd{utl,ctl}; }

tool_pod_pid() {
  local pid
  for pid in $(pids_with cmdline -xzF -e "--name=$TOOL_POD"); do ! is_in_static_pod "$pid" || echo "$pid"; done | grep .
}
tool_pod_has_ended() { ! tool_pod_pid > /dev/null; }

# An empty etcd on ports of its own, since the image has no other program that keeps running. Given: image.
write_tool_pod() {
  put "$1/$TOOL_POD.yaml" "apiVersion: v1
kind: Pod
metadata: {name: $TOOL_POD, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  priority: 2000001000
  terminationGracePeriodSeconds: 1
  containers:
    - name: tool
      image: '$image'
      imagePullPolicy: IfNotPresent
      command: [etcd, --name=$TOOL_POD, --data-dir=/$TOOL_POD, '--listen-client-urls=http://127.0.0.1:0',
        '--advertise-client-urls=http://127.0.0.1:0', '--listen-peer-urls=http://127.0.0.1:0']
"
}

# start_own_kubelet FOLDER, for a host that has joined no cluster.
# What this kubelet writes is deleted, or a wipe would take it for the host's own.
# Given: boot_config, boot_flags.
start_own_kubelet() {
  local flags
  { grep -v '^staticPodPath:' <<< "$boot_config" && echo "staticPodPath: $1"; } > "$work/kubelet.yaml"
  mapfile -t flags < <(unit_flags)
  [ -e /var/lib/kubelet/device-plugins ] || made+=(/var/lib/kubelet/device-plugins)
  made+=("$REBUILD/kubelet")
  systemctl stop kubelet "$BOOT_UNIT" 2> /dev/null
  systemd-run --quiet --collect --unit "$BOOT_UNIT" --property RuntimeMaxSec=400 "$(command -v kubelet)" \
    --config "$work/kubelet.yaml" "${boot_flags[@]}" "${flags[@]}" --root-dir "$REBUILD/kubelet" --cert-dir "$REBUILD/kubelet/pki"
}

# For a host whose etcd is not running, so that its API server has nothing to lose. It fails if the image does not start.
borrow_from_tool_pod() {
  local pid unit=kubelet folder=$MANIFESTS made=() since
  since=$(date +%s)
  [ -s "$KUBELET_CONFIG" ] || unit=$BOOT_UNIT folder=$work/pods
  write_tool_pod "$folder" || exit
  if [ "$unit" = kubelet ]; then restart_parts kube-apiserver; else start_own_kubelet "$folder"; fi &&
    within 300 tool_pod_pid > /dev/null && pid=$(tool_pod_pid) && borrow_from "$pid"
  rm -f "$folder/$TOOL_POD.yaml"
  within 60 tool_pod_has_ended
  [ "$unit" = kubelet ] || systemctl stop "$unit"
  rm -rf --one-file-system "${made[@]}" /var/log/pods/kube-system_"$TOOL_POD"-* /var/log/containers/"$TOOL_POD"-*
  [ -n "${pid-}" ] || fail "$image does not start here. The kubelet says:
$(journalctl --no-pager --quiet --output cat --unit "$unit" --since "@$since" | grep -E "$TOOL_POD|command failed" | tail -n 2)"
}

describe_tool() {
  if [ ! -x "$TOOL" ]; then echo none; elif can_bump_revision; then echo found; else echo old; fi
}

# A job. Release 0.1.0 kept the tool in $STAGE. Given also: image.
find_tool() {
  local pid
  if ! take_tool "$TOOL" "$STAGE/tool"; then
    rm -f "$TOOL"
    pid=$(pid_of etcd | head -n 1)
    # An etcd without a quorum may be ended by its probes at any moment.
    { [ -n "$pid" ] && { borrow_from "$pid" || ! has_ended "$pid"; }; } || borrow_from_tool_pod
    [ -x "$TOOL" ] || take_tool "$(command -v etcdutl)" "$(command -v etcdctl)" || true
  fi
}

# Takes it from etcd's release archive in $UPLOADS. Given: archive.
unpack_tool() {
  mkdir -p "$REBUILD" && tar --extract --gzip --to-stdout --wildcards --file "$UPLOADS/$archive" '*/etcdutl' > "$REBUILD/unpacked" || exit
  take_tool "$REBUILD/unpacked"
  rm -f "$REBUILD/unpacked" "$UPLOADS/$archive"
}

# Restores the uploaded snapshot where it does no harm.
try_snapshot() {
  local status=0
  restore_to "$STAGE/trial" "$STAGE/snapshot.db" || status=$?
  rm -rf "$STAGE/trial"
  return "$status"
}
