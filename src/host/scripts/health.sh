# shellcheck shell=bash disable=SC2154
# Prints `key value` lines about what muster has set on a joined host, or depends on there. Follows facts.sh
# and registry.sh.
print_health() {
  local path uptime key value folders=()
  read -r uptime _ < /proc/uptime
  print_registry
  timeout 5 systemctl show --property Id,LoadState,ActiveState,SubState,UnitFileState,NRestarts,ExecMainStartTimestampMonotonic \
    kubelet containerd crio cri-docker ${registry_rootfs:+image-cri-shim} |
    awk -v RS= -v FS='[=\n]' -v now="${uptime%.*}" '{ for (i = 1; i < NF; i += 2) v[$i] = $(i + 1) }
      v["LoadState"] == "loaded" { print "service", v["Id"], v["ActiveState"], v["SubState"], v["UnitFileState"],
        v["NRestarts"], now - int(v["ExecMainStartTimestampMonotonic"] / 1e6) }'
  echo "kubelet-name ${kubelet_flags[hostname-override]:-$(< /proc/sys/kernel/hostname)}"

  read_kubelet_certificate && [ "$key" = client-certificate: ] || value=
  for path in "${kubelet_flags[kubeconfig]:-/etc/kubernetes/kubelet.conf}" "${kubelet_flags[config]:-/var/lib/kubelet/config.yaml}" \
    $value /etc/kubernetes/{pki/ca.crt,admin.conf,manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml}; do
    [ -s "$path" ] || echo "missing $path"
  done

  for path in "${kubelet_flags[root-dir]:-/var/lib/kubelet}" /var/lib/container{d,s}; do [ ! -d "$path" ] || folders+=("$path"); done
  [ ! -d "$etcd_dir/member" ] || folders+=("$etcd_dir")
  # Of the mounts on one folder, the last hides the others.
  ((${#folders[@]} == 0)) || timeout 5 df --output=pcent,target "${folders[@]}" | awk '
    FILENAME != "-" { gsub(/\\040/, " ", $2); mode[$2] = substr($4, 1, 2); next }
    { percent = $1 + 0; sub(/^ *[^ ]+ +/, "") }
    FNR > 1 && !seen[$0]++ { print "disk", percent, ($0 in mode ? mode[$0] : "rw"), $0 }' /proc/self/mounts -
  ! file_matches /etc/kubernetes/manifests/etcd.yaml '.*--quota-backend-bytes=([0-9]+)' || echo "etcd-quota ${BASH_REMATCH[1]}"
}

[ -z "$with_health" ] || print_health
exit 0
