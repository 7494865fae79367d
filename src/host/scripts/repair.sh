# shellcheck shell=bash disable=SC2154
# A job that puts right what has drifted on a joined host. Given: services, node_name (or nothing), phases of kubeadm, config.
for phase in "${phases[@]}"; do with_config kubeadm init phase control-plane "$phase" || exit; done
[ ! -s "$CA_HISTORY" ] || choose_signer || exit

if [ -n "$node_name" ]; then
  sed -i -E "s/ *--hostname-override=[^ \"]*//; s/^(KUBELET_KUBEADM_ARGS=\")/\1--hostname-override=$node_name /" \
    /var/lib/kubelet/kubeadm-flags.env && systemctl try-restart kubelet || exit
fi

for service in "${services[@]}"; do
  systemctl reset-failed "$service" 2> /dev/null
  systemctl --quiet enable --now "$service" || fail "$(journalctl --no-pager --quiet --output cat --lines 5 --unit "$service")"
done
