# shellcheck shell=bash disable=SC2154
# A worker's API balancer. Given: balancer_config, balancer_manifest, balancer_summary, api_port.
readonly BALANCER_MANIFEST=/etc/kubernetes/manifests/muster-balancer.yaml

balancer_listens() { (: < "/dev/tcp/127.0.0.1/$api_port") 2> /dev/null; }
balancer_pids() { pids_with cmdline -xzF /usr/local/etc/haproxy/muster/haproxy.cfg | only_haproxy; }
only_haproxy() { while read -r pid; do ! grep -qsx haproxy "/proc/$pid/comm" || echo "$pid"; done; }
has_new_process() { balancer_pids | grep -qvxF "$1"; }

write_balancer() {
  put "$BALANCER/haproxy.cfg" "$balancer_config" || return
  [ "$(cat "$BALANCER_MANIFEST" 2> /dev/null)" = "${balancer_manifest%$'\n'}" ] ||
    put "$BALANCER_MANIFEST" "$balancer_manifest"
}

# kubeadm needs the balancer in order to join, and the balancer needs a kubelet. So one that serves no cluster starts
# the pod, and the real one takes it over. Given also: boot_config, boot_flags.
boot_balancer() {
  write_balancer && point_endpoint 127.0.0.1 || return
  printf '%s' "$boot_config" > "$work/kubelet.yaml"
  systemctl stop kubelet "$BOOT_UNIT" 2> /dev/null
  systemd-run --quiet --collect --unit "$BOOT_UNIT" --property RuntimeMaxSec=200 \
    "$(command -v kubelet)" --config "$work/kubelet.yaml" "${boot_flags[@]}" || return
  within 120 balancer_listens || journalctl --no-pager --quiet --output cat --lines 8 --unit "$BOOT_UNIT"
  systemctl stop "$BOOT_UNIT"
  # The real kubelet refuses to start on the checkpoints of other policies than its own.
  rm -f "$kubelet_dir"/{cpu,memory}_manager_state
  balancer_listens || fail "The API balancer did not start. Can this host pull ${balancer_summary%% *} (balancerImage)?"
  put "$BALANCER/running" "$balancer_summary"
}

# A reload keeps connections, where a new pod would drop them. haproxy forks only for a configuration that it accepts.
update_balancer() {
  local before pid
  before=$(balancer_pids)
  write_balancer || return
  if [ -n "$before" ]; then
    for pid in $before; do
      grep -qxF "$(awk '$1 == "PPid:" { print $2 }' "/proc/$pid/status")" <<< "$before" || kill -USR2 "$pid"
    done
    within 20 has_new_process "$before" || fail "haproxy did not take up $BALANCER/haproxy.cfg."
  elif systemctl is-active --quiet kubelet; then
    within 60 balancer_listens || fail "The API balancer is not running. Its pod is $BALANCER_MANIFEST."
  fi
  point_endpoint 127.0.0.1 && put "$BALANCER/running" "$balancer_summary"
}
