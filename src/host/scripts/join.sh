# shellcheck shell=bash disable=SC2154
# A job that runs kubeadm init or kubeadm join. Given: verb, config, lineage, master, etcd_dir, etcd_check, ignores_all,
# and, where the endpoint is ours, own_address with via_address (a master) or the balancer's values (a worker).
# For a join also: discovery, discovery_file, part, and the early_phases that the part `before-etcd` runs.
set -e

prepare_host() {
  local policy
  put "$JOIN_MARKER" "$lineage started"
  write_ca_history
  # kubeadm has systemd reload, which also makes it read the drop-in of keep_names.
  systemctl --quiet --no-reload enable kubelet

  [ -z "${via_address-}" ] || point_endpoint "$via_address"
  if [ -n "${vip-}" ]; then
    boot_lvscare || exit
  elif [ -n "${balancer_manifest-}" ]; then
    boot_balancer || exit
  fi
  keep_names

  # The kubeadm documents that sealos writes name an audit policy, which its images carry.
  for policy in /var/lib/sealos/data/*/rootfs/statics/audit-policy.yml; do
    [ -z "$master" ] || [ -e /etc/kubernetes/audit-policy.yml ] || install -D -m 644 -t /etc/kubernetes "$policy"
  done
}

[ ! -e /etc/kubernetes/kubelet.conf ] || fail 'The host has joined a cluster since it was checked.'
[ "$part" = from-etcd ] || prepare_host

# kubeadm takes a disk's lost+found for etcd's data, and older versions take the balancer's manifest for a leftover. It
# adds these names to the user's, and refuses any beside `all`.
ignored=DirAvailable--etc-kubernetes-manifests
[ -n "$(etcd_folder_entry "$etcd_dir")" ] || ignored+=,$etcd_check
ignoring=(--ignore-preflight-errors "$ignored")
[ -z "$ignores_all" ] || ignoring=()

if [ "$verb" = init ]; then
  with_config kubeadm init --skip-token-print --skip-certificate-key-print "${ignoring[@]}"
else
  trap 'rm -f "$discovery_file"' EXIT
  put "$discovery_file" "$discovery"
  if [ "$part" = before-etcd ]; then
    [[ ${early_phases[*]} != *preflight* ]] || with_config kubeadm join phase preflight "${ignoring[@]}"
    [[ ${early_phases[*]} != *control-plane-prepare* ]] || with_config kubeadm join phase control-plane-prepare all
    exit
  fi
  with_config kubeadm join "${ignoring[@]}"
fi

# No master may depend on another.
[ -z "${own_address-}" ] || move_endpoint "$own_address"
[ -z "$master" ] || link_kubeconfig
put "$JOIN_MARKER" "$lineage finished"
