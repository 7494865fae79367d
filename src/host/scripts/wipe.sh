# shellcheck shell=bash disable=SC2154,SC2016
# A job that takes Kubernetes off a host, and then looks for what is left. Given: machine_id, ca, kubelet_dir,
# etcd_dir on a master, keeps_software, and recorded_uninstall on a host that sealos set up.
[ "$(cat /etc/machine-id 2> /dev/null)" = "$machine_id" ] || fail 'This is not the recorded machine.'

folders=()
for folder in "$kubelet_dir" /etc/kubernetes ${etcd_dir:+"$etcd_dir"} /var/lib/{cni,calico} /var/log/{pods,containers}; do
  folder=$(realpath -m "$folder")
  [[ $folder == /*/* ]] || fail "$folder is too near the root to be emptied."
  folders+=("$folder")
done
kubelet_dir=${folders[0]}

kubernetes_pids() {
  pids_with cgroup -E '[/:]kubepods'
  pids_with comm -x kubelet
}
nothing_runs() { [ -z "$(kubernetes_pids)" ]; }

# Only kubeadm can ask the runtime to remove the pods. It would also delete through mounts, so it runs in a mount
# namespace where the folders that it empties are blank. With no kubeconfig it waits for no API, and leaves etcd alone.
remove_pods() {
  local socket
  socket=$(cri_socket)
  [ -n "$socket" ] && has kubeadm || return 0
  timeout 120 unshare --mount bash -c "$(declare -f mounts_under unmount_under)"'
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
  local folder entries pid
  for folder in "${folders[@]}"; do
    entries_of "$folder"
    ((${#entries[@]})) || continue
    mounts_under "$folder" | xargs -r0 printf '%s is still mounted, and its data was spared\n' | grep . ||
      find "${entries[@]}" ! -type d | head -3 | grep . || echo "${entries[0]}"
  done
  for pid in $(kubernetes_pids); do echo "process $pid ($(cat "/proc/$pid/comm"))"; done
  ! grep -qiE "^[^#]*[[:space:]]$endpoint_name([[:space:]]|\$)" /etc/hosts || echo "$endpoint_name in /etc/hosts"
  our_kubeconfigs
  our_cni_configs
  network_leftovers
}

# shellcheck disable=SC2034
lvscare_vip=$(grep -sA1 -e --vs "$LVSCARE_MANIFEST" | grep -oE '[0-9.]+:[0-9]+')
systemctl stop "$BOOT_UNIT" kubelet 2> /dev/null
# It makes systemd reload, which takes half as long as the reset.
systemctl --quiet disable kubelet 2> /dev/null &
remove_pods
kubernetes_pids | xargs -r kill -KILL 2> /dev/null
within 20 nothing_runs

[ -n "$ca" ] || [ ! -s /etc/kubernetes/pki/ca.crt ] || ca=$(fingerprint < /etc/kubernetes/pki/ca.crt)
{ our_kubeconfigs; our_cni_configs; } | xargs -rd '\n' rm -f --
# A volume may need the pod network in order to unmount.
unmount_under "$kubelet_dir" --force
wipe_network &
for folder in "${folders[@]}"; do empty_folder "$folder"; done
point_endpoint
wait

left=$(leftovers)
[ -z "$left" ] || fail "Left on the host: ${left//$'\n'/; }"

# Only now, because an image's clean hooks delete without a thought for mounts.
if [ -z "$keeps_software" ]; then
  if [ -e "$IMAGES/uninstall" ]; then bash "$IMAGES/uninstall"; else bash <(printf '%s' "$recorded_uninstall"); fi || exit
fi
rm -rf "$CLAIM" "${CLAIM%/*}/rebuild"
rmdir "${CLAIM%/*}" 2> /dev/null
exit 0
