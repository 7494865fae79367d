# shellcheck shell=bash disable=SC2154
# A worker's API balancer. Given: balancer_manifest, api_port, and for haproxy balancer_config and balancer_summary, or
# for lvscare vip, node_address and lvscare_flags.
readonly BALANCER_MANIFEST=/etc/kubernetes/manifests/muster-balancer.yaml

balancer_listens() { port_listens "$api_port"; }
balancer_pids() { pids_with cmdline -xzF /usr/local/etc/haproxy/muster/haproxy.cfg | only_haproxy; }
only_haproxy() { while read -r pid; do ! grep -qsx haproxy "/proc/$pid/comm" || echo "$pid"; done; }
has_new_process() { balancer_pids | grep -qvxF "$1"; }

# A manifest that names the image by its short name is kept, because a new one would restart the pod.
write_balancer() {
  local found wanted=${balancer_manifest%$'\n'} image=${balancer_summary%% *}
  put "$BALANCER/haproxy.cfg" "$balancer_config" || return
  found=$(cat "$BALANCER_MANIFEST" 2> /dev/null)
  [[ $found == "$wanted" || $found == "${wanted/"docker.io/library/$image"/"$image"}" ]] ||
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

# The flags of the kubelet's own unit that decide whether it can run a pod.
unit_flags() {
  local name
  read_kubelet_flags
  for name in {container-runtime,image-service}-endpoint cgroup-{driver,root} fail-cgroupv1 feature-gates resolv-conf \
    image-credential-provider-{config,bin-dir}; do
    [ -z "${kubelet_flags[$name]-}" ] || echo "--$name=${kubelet_flags[$name]}"
  done
}

boot_log() { journalctl --no-pager --quiet --output cat --unit "$BOOT_UNIT" --since "@$booted_at"; }
boot_has_ended() { balancer_listens || [ ! -d "/proc/$1" ]; }

# Changes while the runtime writes an image, and while the kubelet logs from new places in its code.
boot_progress() {
  local pid
  for pid in $(pids_with comm -xE 'containerd|crio|dockerd'); do awk '$1 == "wchar:" { print int($2 / 2^21) }' "/proc/$pid/io"; done
  boot_log | grep -oE '[a-z_]+\.go:[0-9]+' | sort -u | wc -l
}

# Waits for as long as each minute brings progress, up to ten.
await_boot() {
  local before='' now pid
  pid=$(systemctl show --property MainPID --value "$BOOT_UNIT")
  for _ in {1..10}; do
    ! within 60 boot_has_ended "${pid:-0}" || return 0
    now=$(boot_progress 2> /dev/null)
    [ "$now" != "$before" ] || return 0
    before=$now
  done
}

# kubeadm needs the balancer to join, and the balancer needs a kubelet. So a standalone kubelet starts the pod, and the
# real one takes it over. Given also: boot_config, boot_flags.
boot_balancer() {
  local flags booted_at cause="Can this host pull ${balancer_summary%% *} (balancerImage)?"
  write_balancer && point_endpoint 127.0.0.1 || return
  printf '%s' "$boot_config" > "$work/kubelet.yaml"
  systemctl stop kubelet "$BOOT_UNIT" 2> /dev/null
  mapfile -t flags < <(unit_flags)
  booted_at=$(date +%s)
  systemd-run --quiet --collect --unit "$BOOT_UNIT" --property RuntimeMaxSec=660 \
    "$(command -v kubelet)" --config "$work/kubelet.yaml" "${boot_flags[@]}" "${flags[@]}" || return
  await_boot
  systemctl is-active --quiet "$BOOT_UNIT" || cause='Its kubelet stopped, with the error above.'
  # The kubelet's errors, without the marks that would make them read as kubeadm's commentary.
  balancer_listens || boot_log | grep -E '^[EF][0-9]{4} |^Error|rror:' | sed -E 's/^[EF][0-9]{4} [^]]*] //' | uniq | tail -n 6
  systemctl stop "$BOOT_UNIT" 2> /dev/null
  # The real kubelet refuses to start if these checkpoints were written under another policy than its own.
  rm -f "$kubelet_dir"/{cpu,memory}_manager_state
  balancer_listens || fail "The API balancer did not start. $cause"
  put "$BALANCER/running" "$balancer_summary"
}

boot_lvscare() { write_lvscare && set_lvscare_rule && point_endpoint "$vip"; }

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
