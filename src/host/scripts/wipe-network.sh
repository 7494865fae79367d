# shellcheck shell=bash
# What kube-proxy and the common pod networks leave in the kernel.

our_interfaces() {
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
  local family tool
  for family in iptables ip6tables; do
    for tool in "$family"-{legacy,nft}; do ! has "$tool-save" || echo "$tool"; done | grep . ||
      ! has "$family-save" || echo "$family"
  done
}

# Turns iptables-save's output into the edits that take our rules out, so that no other rule is ever rewritten.
rule_deletions() {
  "$1-save" 2> /dev/null | awk -v ours="^($(our_chains))" '
    /^\*/ { table = $0; deletions = flushes = removals = "" }
    /^:/ && substr($1, 2) ~ ours {
      flushes = flushes "-F " substr($1, 2) "\n"; removals = removals "-X " substr($1, 2) "\n"
    }
    /^-A/ && $2 !~ ours {
      mine = /--comment "?(cali:|cilium[:-]|flanneld )/
      for (i = 3; i < NF; i++) if (($i == "-j" || $i == "-g") && $(i + 1) ~ ours) mine = 1
      if (mine) deletions = deletions "-D" substr($0, 3) "\n"
    }
    /^COMMIT/ && deletions flushes != "" { printf "%s\n%s%s%sCOMMIT\n", table, deletions, flushes, removals }'
}

our_nft_tables() { ! has nft || nft list tables 2> /dev/null | grep -E ' (kube-proxy|calico|flannel-ipv[46])$'; }

wipe_network() {
  local tool edits name address
  for tool in $(packet_filters); do
    edits=$(rule_deletions "$tool")
    [ -z "$edits" ] || "$tool-restore" --wait --noflush <<< "$edits" &
  done
  wait
  our_nft_tables | while read -r _ family name; do nft delete table "$family" "$name"; done

  local sealctl vip
  for sealctl in /var/lib/sealos/data/*/rootfs/opt/sealctl; do
    for vip in ${lvscare_vip-}; do "$sealctl" ipvs --vs "$vip" -C; done
  done
  if has ipvsadm; then
    # kube-proxy puts the address of each of its virtual servers on this interface.
    for address in $(ip -o address show dev kube-ipvs0 2> /dev/null | awk '{ sub("/.*", "", $4); print $4 }'); do
      ipvsadm --save -n | awk -v at="$address" '$1 == "-A" && (index($3, at ":") == 1 || index($3, "[" at "]") == 1) {
        print "-D", $2, $3
      }' | ipvsadm --restore
    done
  fi
  ! has ipset || ipset list -n 2> /dev/null | grep -E '^(KUBE-|cali[46]0)' | xargs -rn1 ipset destroy
  for name in $(our_interfaces); do ip link delete "$name" 2> /dev/null; done
}

network_leftovers() {
  local tool
  our_interfaces | sed 's/^/interface /'
  our_nft_tables | sed 's/^/nft /'
  for tool in $(packet_filters); do [ -z "$(rule_deletions "$tool")" ] || echo "$tool rules"; done
}
