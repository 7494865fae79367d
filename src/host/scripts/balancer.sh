# shellcheck shell=bash disable=SC2154
# A worker's API balancer. Given: balancer_manifest, api_port, and for haproxy balancer_config and balancer_summary, or
# for lvscare vip, node_address and lvscare_flags.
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

write_lvscare() { point_name lvscare.node.ip "$node_address" && put "$LVSCARE_MANIFEST" "$balancer_manifest"; }

# The image's sealctl creates the IPVS rule, which the lvscare pod maintains once it runs.
set_lvscare_rule() {
  local sealctl=(/var/lib/sealos/data/*/rootfs/opt/sealctl)
  ((${#sealctl[@]})) || fail 'The image names an lvscare image, but has no opt/sealctl. Set balancerImage to use haproxy.'
  LVSCARE_NODE_IP=$node_address "${sealctl[0]}" ipvs "${lvscare_flags[@]}" --run-once
}

# A worker that had haproxy, or no balancer, switches to the virtual address only after the rule exists.
update_lvscare() {
  write_lvscare || return
  [ "$(address_of "$endpoint_name")" = "$vip" ] || { set_lvscare_rule && move_endpoint "$vip"; } || return
  rm -rf "$BALANCER_MANIFEST" "$BALANCER"
}

# kubeadm needs the balancer to join, and the balancer needs a kubelet. So a standalone kubelet starts the pod, and the
# real one takes it over. Given also: boot_config, boot_flags.
boot_balancer() {
  [ -z "${vip-}" ] || { write_lvscare && set_lvscare_rule && point_endpoint "$vip"; return; }
  write_balancer && point_endpoint 127.0.0.1 || return
  printf '%s' "$boot_config" > "$work/kubelet.yaml"
  systemctl stop kubelet "$BOOT_UNIT" 2> /dev/null
  systemd-run --quiet --collect --unit "$BOOT_UNIT" --property RuntimeMaxSec=200 \
    "$(command -v kubelet)" --config "$work/kubelet.yaml" "${boot_flags[@]}" || return
  within 120 balancer_listens || journalctl --no-pager --quiet --output cat --lines 8 --unit "$BOOT_UNIT"
  systemctl stop "$BOOT_UNIT"
  # The real kubelet refuses to start if these checkpoints were written under another policy than its own.
  rm -f "$kubelet_dir"/{cpu,memory}_manager_state
  balancer_listens || fail "The API balancer did not start. Can this host pull ${balancer_summary%% *} (balancerImage)?"
  put "$BALANCER/running" "$balancer_summary"
}

# A reload keeps connections, where a new pod would drop them. haproxy forks only for a configuration that it accepts.
update_balancer() {
  local before pid
  [ -z "${vip-}" ] || { update_lvscare; return; }
  before=$(balancer_pids)
  write_balancer || return
  if [ -n "$before" ]; then
    for pid in $before; do
      grep -qxF "$(awk '$1 == "PPid:" { print $2 }' "/proc/$pid/status")" <<< "$before" || kill -USR2 "$pid"
    done
    within 20 has_new_process "$before" || fail "haproxy did not load $BALANCER/haproxy.cfg."
  elif systemctl is-active --quiet kubelet; then
    within 60 balancer_listens || fail "The API balancer is not running. Its pod is $BALANCER_MANIFEST."
  fi
  move_endpoint 127.0.0.1 && rm -f "$LVSCARE_MANIFEST" && put "$BALANCER/running" "$balancer_summary"
}
