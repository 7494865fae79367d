# shellcheck shell=bash disable=SC2154,SC2016
# Sets the kernel, swap and NetworkManager up for a cluster, now and for every boot. Needs undo.sh. Given: modules,
# sysctls, turns_swap_off, summary.
readonly MODULES_FILE=/etc/modules-load.d/muster.conf
# The last name wins, and hardened images turn forwarding off in a 99-*.conf.
readonly SYSCTL_FILE=/etc/sysctl.d/zz-muster.conf
readonly NETWORK_MANAGER_FILE=/etc/NetworkManager/conf.d/muster.conf
readonly HEADER=$'# Written by muster, and deleted with this host\'s removal.\n'

# Such a bridge belongs to something that also needs forwarding and br_netfilter.
has_other_guests() { ip -o link show type bridge | grep -qE ': (docker|podman|nerdctl|virbr|lxdbr)[0-9]'; }

# on_undo_unless_shared KEY SCRIPT
on_undo_unless_shared() { on_undo setup "$1" "$(declare -f has_other_guests)"$'\n'"has_other_guests || { $2; } 2> /dev/null; true"; }

# A module that modprobe does not know may be built in. What the cluster needs of it is checked with the sysctls.
load_modules() {
  local module known=
  for module in "${modules[@]}"; do
    modprobe --dry-run --quiet "$module" 2> /dev/null || continue
    if [ ! -e "/sys/module/$module" ]; then
      # The others do nothing once the cluster has gone, and unloading them can hang.
      [ "$module" != br_netfilter ] || on_undo_unless_shared "$module" "modprobe --remove $module" || return
      modprobe "$module" || continue
    fi
    known+=$module$'\n'
  done
  write_file setup "$MODULES_FILE" "$HEADER$known"
}

# A sysctl is named by its path here, because an interface's name may have a dot.
remember_sysctl() {
  local file=/proc/sys/$1
  [ ! -w "$file" ] || on_undo_unless_shared "$1" "$(printf 'echo %q > %q' "$(< "$file")" "$file")"
}

# set_sysctl PATH VALUE also adds its line to `lines`.
set_sysctl() {
  local file=/proc/sys/$1
  [ -e "$file" ] || fail "This kernel has no ${1//\//.}. If it lacks the module br_netfilter, install its extra modules."
  if [ "$(< "$file")" != "$2" ]; then
    remember_sysctl "$1" || return
    { echo "$2" > "$file"; } 2> /dev/null || fail "${1//\//.} is read-only here. Set it to $2 on the machine that runs this host."
  fi
  lines+="$1 = $2"$'\n'
}

# A higher limit is kept, and so is one that is read-only.
raise_sysctl() { [ ! -w "/proc/sys/$1" ] || (($(< "/proc/sys/$1") > $2)) || set_sysctl "$@"; }

# A host that forwards IPv6 ignores router advertisements, and would lose a default route that comes from them.
keep_advertised_routes() {
  local device
  for device in $(ip -6 route show default | awk '/proto ra/ { for (i = 1; i < NF; i++) if ($i == "dev") print $(i + 1) }' | sort -u); do
    [ "$(< "/proc/sys/net/ipv6/conf/$device/accept_ra")" = 0 ] || set_sysctl "net/ipv6/conf/$device/accept_ra" 2 || return
  done
}

set_sysctls() {
  local name lines=
  # The kernel changes the first along with forwarding, and kube-proxy and the kubelet change the others.
  for name in net/ipv4/conf/all/{accept_redirects,route_localnet,arp_ignore,arp_announce} \
    vm/{overcommit_memory,panic_on_oom} kernel/panic{,_on_oops}; do
    remember_sysctl "$name" || return
  done
  [[ ${sysctls[*]} != *ipv6.conf* ]] || keep_advertised_routes || return
  for name in "${sysctls[@]}"; do set_sysctl "${name//.//}" 1 || return; done
  raise_sysctl fs/inotify/max_user_instances 8192 && raise_sysctl fs/inotify/max_user_watches 524288 &&
    write_file setup "$SYSCTL_FILE" "$HEADER$lines"
}

edit_fstab() { [ ! -e /etc/fstab ] || { sed --in-place --follow-symlinks -E "$1" /etc/fstab && sync /etc/fstab; }; }

turn_swap_off() {
  local unit
  has_swap || return 0
  if swap_is_on; then
    on_undo setup swapon 'systemctl daemon-reload; systemctl start swap.target; swapon --all; true' || return
  fi
  on_undo setup fstab "$(declare -f edit_fstab)"$'\n'"edit_fstab 's/^#muster# //'" &&
    edit_fstab 's/^\s*[^#[:space:]]\S*\s+\S+\s+swap(\s|$)/#muster# &/' || return
  # systemd also finds swap by a partition's type and makes zram, and these services turn on their own.
  for unit in swap.target {dphys-swapfile,zramswap,zram-config}.service; do
    [ "$(systemctl show --property LoadState --value "$unit")" = loaded ] || continue
    on_undo setup "$unit" "systemctl --quiet unmask $unit" && systemctl --quiet mask "$unit" || return
  done
  swapoff --all || fail 'Swap could not be turned off. Free some memory, or set failSwapOn: false in the KubeletConfiguration.'
}

# NetworkManager would take over the pod network's interfaces, and delete their routes.
leave_pod_interfaces_unmanaged() {
  local devices reload='! systemctl is-active --quiet NetworkManager || systemctl reload NetworkManager'
  printf -v devices 'interface-name:%s;' cni0 'flannel*' 'cali*' 'tunl*' '*.calico' '*.cali' 'cilium_*' kube-ipvs0 nodelocaldns
  on_undo setup NetworkManager "$reload" &&
    write_file setup "$NETWORK_MANAGER_FILE" "${HEADER}[keyfile]"$'\n'"unmanaged-devices+=${devices%;}"$'\n' && bash -c "$reload"
}

set_up_host() {
  rm -f "$MARKS/setup" "$MARKS/network-manager"
  load_modules && set_sysctls || return
  [ -z "$turns_swap_off" ] || turn_swap_off || return
  if has NetworkManager; then
    leave_pod_interfaces_unmanaged && mark network-manager unmanaged "$NETWORK_MANAGER_FILE" || return
  fi
  mark setup "$summary" "$MODULES_FILE" "$SYSCTL_FILE"
}
