# shellcheck shell=bash disable=SC2154,SC2016
# Prints what preflight needs, as `key value` lines, and changes nothing. Given: commands, etcd_dir, named_socket,
# endpoints, seconds.
# Until bash 4.4, an empty array counts as unset, and preflight has yet to say that this bash is too old.
set +u
for endpoint in "${endpoints[@]}"; do
  {
    host=${endpoint%:*}
    if said=$(timeout "$seconds" bash -c ': < "/dev/tcp/$0/$1"' "${host//[][]/}" "${endpoint##*:}" 2>&1); then
      echo "connection $endpoint open"
    elif [[ $said == *refused* ]]; then
      echo "connection $endpoint refused"
    else
      echo "connection $endpoint blocked"
    fi
  } &
done

kernel=$(uname -r)
echo "kernel $kernel"
for file in /proc/config.gz "/boot/config-$kernel" /usr/src/linux{,-"$kernel",-headers-"$kernel"}/.config \
  {/usr,}/lib/modules/"$kernel"/{config,build/.config} /usr/lib/{ostree-boot,kernel}/config-"$kernel"; do
  [ ! -e "$file" ] || echo kernel-config
done
can_load() { modprobe --dry-run --quiet "$1" 2> /dev/null; }
! can_load configs || echo kernel-config
[ -d /proc/sys/net/bridge ] || can_load br_netfilter || echo 'missing-module br_netfilter'
[ -e /proc/net/ip_vs ] || can_load ip_vs || echo 'missing-module ip_vs'

[ ! -d /run/systemd/system ] || systemctl --version | awk 'NR == 1 { print "systemd", $2 }'
systemctl show --property LoadState kubelet 2> /dev/null | sed 's/^LoadState=/kubelet-unit /'
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  echo "cgroup 2 $(< /sys/fs/cgroup/cgroup.controllers)"
else
  echo "cgroup 1 $(awk '$4 == 1 { printf "%s ", $1 }' /proc/cgroups)"
fi
for name in "${commands[@]}"; do ! has "$name" || echo "command $name"; done
etcd_folder_entry "$etcd_dir" | sed 's/^/etcd-entry /'
for file in /etc/kubernetes/manifests/kube-{controller-manager,scheduler}.yaml; do [ ! -e "$file" ] || echo "manifest $file"; done

# The driver of the runtime that pods get by default, by the configuration on standard input.
containerd_driver() {
  tr -d "\"'" | awk '
    $1 == "default_runtime_name" { name = $3 }
    $1 ~ /^\[/ { section = $1 }
    $1 == "systemd_cgroup" && $3 == "true" { systemd = 1 }
    $1 == "SystemdCgroup" && $3 == "true" && index(section, ".runtimes." name ".options]") { systemd = 1 }
    END { if (name != "") print systemd ? "systemd" : "cgroupfs" }'
}

socket=${named_socket:-$(cri_socket)}
socket=${socket#unix://}
if [ -n "$named_socket" ] && [ ! -S "$socket" ]; then
  echo "dead-socket $named_socket"
elif [ "$socket" -ef /run/containerd/containerd.sock ] && has containerd; then
  config=$(containerd_config)
  echo "runtime containerd $(containerd --version | awk '{ print $3 }') $(containerd_driver <<< "$config")"
  ! disables_cri <<< "$config" || echo cri-disabled
elif [ "$socket" -ef /run/crio/crio.sock ] && has crio; then
  echo "runtime CRI-O $(crio --version 2> /dev/null | awk 'NR == 1 { print $NF }')" \
    "$(timeout 5 crio config 2> /dev/null | sed -n 's/^cgroup_manager *= *"\(.*\)"/\1/p')"
elif [ "$socket" -ef /run/cri-dockerd.sock ] && has docker; then
  timeout 5 docker --host unix:///run/docker.sock info --format 'runtime Docker {{.ServerVersion}} {{.CgroupDriver}}' 2> /dev/null
fi
wait
