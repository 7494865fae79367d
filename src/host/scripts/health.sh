# shellcheck shell=bash disable=SC2154
# Prints `key value` lines about what muster has set on a joined host, or depends on there. Follows facts.sh.
print_health() {
  local path mount_point percent options
  timeout 5 systemctl show --property Id,LoadState,ActiveState,SubState,UnitFileState,NRestarts,ExecMainStartTimestampMonotonic \
    kubelet containerd crio cri-docker |
    awk -v RS= -v FS='[=\n]' -v now="$(cut -d. -f1 /proc/uptime)" '{ for (i = 1; i < NF; i += 2) v[$i] = $(i + 1) }
      v["LoadState"] == "loaded" { print "service", v["Id"], v["ActiveState"], v["SubState"], v["UnitFileState"],
        v["NRestarts"], now - int(v["ExecMainStartTimestampMonotonic"] / 1e6) }'
  echo "kubelet-name ${kubelet_flags[hostname-override]:-$(< /proc/sys/kernel/hostname)}"

  for path in "${kubelet_flags[kubeconfig]:-/etc/kubernetes/kubelet.conf}" "${kubelet_flags[config]:-/var/lib/kubelet/config.yaml}" \
    $(awk '$1 == "client-certificate:" { print $2 }' /etc/kubernetes/kubelet.conf 2> /dev/null) \
    /etc/kubernetes/{pki/ca.crt,admin.conf,manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml}; do
    [ -s "$path" ] || echo "missing $path"
  done

  for path in "${kubelet_flags[root-dir]:-/var/lib/kubelet}" /var/lib/container{d,s} "$([ ! -d "$etcd_dir/member" ] || echo "$etcd_dir")"; do
    [ ! -d "$path" ] || timeout 5 findmnt --raw --noheadings --output USE%,VFS-OPTIONS,TARGET --target "$path" | tail -n 1
  done | sort -u | while read -r percent options mount_point; do echo "disk ${percent%\%} ${options%%,*} $mount_point"; done
  sed -n 's/.*--quota-backend-bytes=\([0-9]*\).*/etcd-quota \1/p' /etc/kubernetes/manifests/etcd.yaml 2> /dev/null
}

[ -z "$with_health" ] || print_health
exit 0
