# shellcheck shell=bash disable=SC2154
# A job that runs kubeadm init or kubeadm join. Given: verb, config, lineage, master, and, where the endpoint is ours,
# own_address with via_address (a master) or the balancer's values (a worker).
set -e
[ ! -e /etc/kubernetes/kubelet.conf ] || fail 'The host has joined a cluster since it was checked.'
put "$CLAIM" "$lineage started"
printf '%s' "$config" > "$work/kubeadm.yaml"
systemctl --quiet enable kubelet

[ -z "${via_address-}" ] || point_endpoint "$via_address"
if [ -n "${balancer_config-}" ]; then boot_balancer || exit; fi

if [ "$verb" = init ]; then
  kubeadm init --config "$work/kubeadm.yaml" --skip-token-print --skip-certificate-key-print
else
  kubeadm join --config "$work/kubeadm.yaml"
fi

if [ "${via_address-}" != "${own_address-}" ]; then
  # No master may depend on another. What has already resolved the name keeps its old answer until it restarts.
  point_endpoint "$own_address"
  ! grep -qF "$ENDPOINT_NAME" /etc/kubernetes/kubelet.conf || systemctl restart kubelet
  pids_with comm -x kube-proxy | xargs -r kill || true
fi

if [ -n "$master" ] && [ ! -e "$HOME/.kube/config" ]; then
  mkdir -p "$HOME/.kube"
  ln -sf /etc/kubernetes/admin.conf "$HOME/.kube/config"
fi
put "$CLAIM" "$lineage finished"
