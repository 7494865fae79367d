# shellcheck shell=bash
# What kube-proxy and the common pod networks leave in the kernel.

our_interfaces() {
  # The pods' own links are left if the runtime was down, and could not remove them.
  ip -o link show master cni0 type veth 2> /dev/null | awk -F '[:@] ?' '{ print $2 }'
  ip -o link show | awk -F': ' '{ sub("@.*", "", $2); print $2 }' |
    grep -xE 'cni0|flannel[.-].*|cali[0-9a-f]{11}|(vxlan|vxlan-v6|wireguard)\.cali(co)?|cilium_.*|lxc(_health|[0-9a-f]{12})|kube-(ipvs0|bridge|dummy-if)|weave|antrea-.*|nodelocaldns'
}

our_chains() {
  local chains='KUBE-|cali-|FLANNEL-|CILIUM_|OLD_CILIUM_|WEAVE|ANTREA-'
  # Podman and nerdctl use the CNI plugins' chains too.
  compgen -G '/etc/cni/net.d/*podman*' > /dev/null || compgen -G '/etc/cni/net.d/nerdctl*' > /dev/null || chains+='|CNI-'
  echo "$chains"
}

# Prefers the -legacy and -nft tools, because plain iptables is then only an alias of one of them.
packet_filters() {
  local family tool found
  for family in iptables ip6tables; do
    found=
    for tool in "$family"-{legacy,nft}; do ! has "$tool-save" || found+=$tool$'\n'; done
    [ -n "$found" ] || ! has "$family-save" || found=$family$'\n'
    printf %s "$found"
  done
}

# Turns iptables-save's output into the edits that take our rules out, so that no other rule is ever rewritten.
rule_deletions() {
  [[ $1 == *$'\n'[:-]* ]] || return 0
  awk -v ours="^($(our_chains))" '
    /^\*/ { table = $0; deletions = flushes = removals = "" }
    /^:/ && substr($1, 2) ~ ours {
      flushes = flushes "-F " substr($1, 2) "\n"; removals = removals "-X " substr($1, 2) "\n"
    }
    /^-A/ && $2 !~ ours {
      mine = /--comment "?(cali:|cilium[:-]|flanneld )/
      for (i = 3; i < NF; i++) if (($i == "-j" || $i == "-g") && $(i + 1) ~ ours) mine = 1
      if (mine) deletions = deletions "-D" substr($0, 3) "\n"
    }
    /^COMMIT/ && deletions flushes != "" { printf "%s\n%s%s%sCOMMIT\n", table, deletions, flushes, removals }' <<< "$1"
}

# delete_rules TOOL RULES
delete_rules() {
  local edits
  edits=$(rule_deletions "$2")
  [ -z "$edits" ] || "$1-restore" --wait --noflush <<< "$edits"
}

our_nft_tables() { ! has nft || nft list tables 2> /dev/null | grep -E ' (kube-proxy|calico|flannel-ipv[46])$'; }

# kube-proxy puts each Service's address on kube-ipvs0, and serves NodePorts at the host's own addresses.
wipe_ipvs() {
  local addresses ports
  ip link show kube-ipvs0 > /dev/null 2>&1 && grep -qsE '^(TCP|UDP|SCTP) ' /proc/net/ip_vs || return 0
  has ipvsadm || { echo "Kept: kube-proxy's IPVS services (until a reboot, since there is no ipvsadm)" && return; }
  addresses=$(ip -o address show dev kube-ipvs0 | awk '{ sub("/.*", "", $4); printf "%s ", $4 }')
  ports=$(ipset save 2> /dev/null | awk '$1 == "add" && $2 ~ /^KUBE-(6-)?NODE-PORT-(TCP|UDP)$/ { printf "%s ", $3 }')
  ipvsadm --save -n | awk -v addresses=" $addresses" -v ports=" $ports" '$1 == "-A" {
    address = port = $3; sub(/:[0-9]+$/, "", address); gsub(/[][]/, "", address); sub(/.*:/, "", port)
    is_node_port = ports == " " ? port + 0 >= 30000 && port + 0 <= 32767 : index(ports, " " port " ")
    if (index(addresses, " " address " ") || is_node_port) print "-D", $2, $3
  }' | ipvsadm --restore
}

# A BIRD that still runs is not Calico's, whose pods have ended.
wipe_calico_routes() {
  [ -z "$(pids_with comm -xE 'bird6?')" ] || return 0
  ip -4 route flush proto bird
  ip -6 route flush proto bird
  ip address flush dev tunl0
} 2> /dev/null

# The kubelet's cgroups outlive its pods. systemd has them as slices, and the cgroupfs driver as plain folders.
wipe_cgroups() {
  systemctl stop 'kubepods*.slice' 2> /dev/null
  local folders=(/sys/fs/cgroup/{,*/}kubepod[s]{,.slice})
  ((${#folders[@]} == 0)) || find "${folders[@]}" -depth -type d -delete 2> /dev/null
}

wipe_network() {
  local tool name rules
  local -A saved=()
  for tool in $(packet_filters); do saved[$tool]=$("$tool-save" 2> /dev/null); done
  rules=${saved[*]-}
  wipe_ipvs
  [[ $rules != *:cali-* ]] || wipe_calico_routes
  ! grep -qE -e '--match-set (KUBE-|cali[46]0)' <<< "$rules" || has ipset ||
    echo "Kept: the cluster's ipsets (until a reboot, since there is no ipset)"
  ! compgen -G '/sys/fs/bpf/tc/globals/cilium_*' > /dev/null || echo "Kept: Cilium's BPF programs (until a reboot)"
  for tool in "${!saved[@]}"; do delete_rules "$tool" "${saved[$tool]}" & done
  wait
  our_nft_tables | while read -r _ family name; do nft delete table "$family" "$name"; done

  local sealctl vip
  for sealctl in /var/lib/sealos/data/*/rootfs/opt/sealctl; do
    for vip in ${lvscare_vip-}; do "$sealctl" ipvs --vs "$vip" -C; done
  done
  for name in $(ipset list -n 2> /dev/null | grep -E '^(KUBE-|cali[46]0)'); do
    within 2 ipset destroy "$name" 2> /dev/null || echo "Kept: the ipset $name"
  done
  for name in $(our_interfaces); do ip link delete "$name" 2> /dev/null; done
}

network_leftovers() {
  local tool
  our_interfaces | sed 's/^/interface /'
  our_nft_tables | sed 's/^/nft /'
  for tool in $(packet_filters); do [ -z "$(rule_deletions "$("$tool-save" 2> /dev/null)")" ] || echo "$tool rules"; done
}
