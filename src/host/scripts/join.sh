# shellcheck shell=bash disable=SC2154
# A job that runs kubeadm init or kubeadm join. Given: verb, config, lineage, master, and, where the endpoint is ours,
# own_address with via_address (a master) or the balancer's values (a worker).
set -e
[ ! -e /etc/kubernetes/kubelet.conf ] || fail 'The host has joined a cluster since it was checked.'
put "$JOIN_MARKER" "$lineage started"
systemctl --quiet enable kubelet

[ -z "${via_address-}" ] || point_endpoint "$via_address"
if [ -n "${balancer_manifest-}" ]; then boot_balancer || exit; fi

# The kubeadm documents that sealos writes name an audit policy, which its images carry.
for policy in /var/lib/sealos/data/*/rootfs/statics/audit-policy.yml; do
  [ -z "$master" ] || [ -e /etc/kubernetes/audit-policy.yml ] || install -D -m 644 -t /etc/kubernetes "$policy"
done

if [ "$verb" = init ]; then
  with_config kubeadm init --skip-token-print --skip-certificate-key-print
else
  with_config kubeadm join
fi

# No master may depend on another.
[ -z "${own_address-}" ] || move_endpoint "$own_address"
[ -z "$master" ] || link_kubeconfig
put "$JOIN_MARKER" "$lineage finished"
