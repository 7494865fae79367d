# shellcheck shell=bash disable=SC2154,SC2016
# A job that takes Kubernetes off a host, and then looks for what is left. Given: machine_id, ca, clones (the other
# recorded hosts that have this machine ID), keeps_software, and the values of the other wipe scripts.
[ "$(cat /etc/machine-id 2> /dev/null)" = "$machine_id" ] || fail 'This is not the recorded machine.'
own_name=$(node_name)
: "${own_name:=$(< /proc/sys/kernel/hostname)}"
for clone in "${clones[@]}"; do
  [ "${own_name,,}" != "$clone" ] || fail "This is not the recorded machine, but its clone $clone."
done
if [ -s /etc/kubernetes/pki/ca.crt ]; then
  own_ca=$(first_ca < /etc/kubernetes/pki/ca.crt)
  [ "${ca:=$own_ca}" = "$own_ca" ] || fail 'This machine now belongs to another cluster.'
fi
check_scope
read_spared

all_pod_pids() { pids_with cgroup -E '[/:]kubepods'; }
kubernetes_pids() { all_pod_pids; kubelet_pids; }
is_open() { [ -n "$(pids_using "$(realpath -- "$1")")" ]; }
kill_all() { xargs -r kill -KILL 2> /dev/null; }
nothing_runs() { [ -z "$(kubernetes_pids)" ]; }

# Only kubeadm can ask the runtime to remove the pods. It would also delete through mounts, so it runs in a mount
# namespace where the folders that it empties are blank. With no kubeconfig it waits for no API, and leaves etcd alone.
remove_pods() {
  local socket
  socket=$(cri_socket)
  [ -n "$socket" ] && has kubeadm || return 0
  # containerd would kill them too, but one pod after another.
  [[ $socket != */containerd.sock ]] || all_pod_pids | kill_all
  timeout 120 unshare --mount bash -c "$(declare -f read_mount_points mounts_under unmount_under unmount)"'
    for folder in /var/lib/{kubelet,etcd,dockershim} /etc/kubernetes /var/run/kubernetes; do
      [ -d "$folder" ] || continue
      unmount_under "$(realpath "$folder")" --lazy
      mount -t tmpfs blank "$folder" || exit
    done
    exec kubeadm reset --force --kubeconfig /nonexistent --skip-phases remove-etcd-member --cri-socket "$0"' "$socket"
  # If it ran out of time, the pods' processes are killed below.
  case $? in 0 | 124) ;; *) fail 'kubeadm reset failed.' ;; esac
}

leftovers() {
  local pid network
  exec {network}< <(network_leftovers)
  file_leftovers
  for pid in $(kubernetes_pids); do describe_process "$pid"; done
  ! grep -qiE "^[^#]*[[:space:]]$endpoint_name([[:space:]]|\$)" /etc/hosts || echo "$endpoint_name in /etc/hosts"
  our_kubeconfigs | tr '\0' '\n'
  cat <&"$network"
}

# shellcheck disable=SC2034
lvscare_vip=$(grep -sA1 -e --vs "$LVSCARE_MANIFEST" | grep -oE '[0-9.]+:[0-9]+')
# The VIP goes before the API does, and also from a host that keeps its software.
undo_part vip
# An interrupted rollout would otherwise restore its copies.
rm -rf "${JOIN_MARKER%/*}/rollback"
systemctl stop muster-rollback.timer "$BOOT_UNIT" kubelet 2> /dev/null &
systemctl --quiet --no-reload disable kubelet 2> /dev/null &
# kubeadm too waits for the kubelet to stop.
remove_pods
wait
nothing_runs || { kubernetes_pids | kill_all; within 20 nothing_runs; }
undo_part names
# A reload takes as long as the rest of the wipe.
systemctl daemon-reload &
wipe_cgroups &

# The cluster's etcd has just been stopped, so data that is still open belongs to another etcd and must not be deleted.
for index in "${!shared_paths[@]}"; do
  [[ ${shared_kinds[index]} == etcd* ]] || continue
  for file in "${shared_paths[index]}"/{member/snap/d[b],*.wal}; do
    ! is_open "$file" || fail "A process that is not one of the cluster's pods has $file open."
  done
done

take_all_files_away
rm -f "$ENCRYPTION" "$ENCRYPTION".before-*
rescue_admin_conf
our_kubeconfigs | xargs -r0 rm -f --
# A volume may need the pod network in order to unmount.
unmount_volumes
wipe_network &
network=$!
delete_files
point_endpoint
wait "$network"

left=$(leftovers)
[ -z "$left" ] || fail "Left on the host: ${left//$'\n'/; }"
delete_subfolders
wait

[ -n "$keeps_software" ] || { wipe_sealos_state && uninstall_software && undo_setup; } || exit
for file in "${unknown[@]}"; do [ -z "$(find "$file" ! -type d -print -quit 2> /dev/null)" ] || printf 'Kept: %q\n' "$file"; done
rm -rf "$JOIN_MARKER" "$INVENTORY" "$COPIED" "$HELM_FOLDER" "$GROUP_KUBELET" "${JOIN_MARKER%/*}"/{rebuild,patches}
rmdir "${JOIN_MARKER%/*}" 2> /dev/null
exit 0
