# shellcheck shell=bash disable=SC2154
# Keeps the cluster's rules in two chains of their own, which ufw loads from a block in after.rules. They come after the
# operator's rules. ufw's own commands cannot name every protocol, and would overwrite a rule of the operator's that
# equals one of ours. Needs undo.sh. Given: ufw_ipv4 and ufw_ipv6, the lines for iptables-restore.

# replace_block FILE [TEXT]. The rest of the file stays as it is, and so do its owner and mode.
replace_block() {
  local draft=${1%/*}/.${1##*/}.draft
  [ -e "$1" ] || return 0
  cp --preserve=all "$1" "$draft" && sed '/^# BEGIN muster/,/^# END muster/d' "$1" > "$draft" || return
  if [ -n "${2-}" ]; then
    [ -z "$(tail -c 1 "$draft")" ] || echo >> "$draft"
    printf '# BEGIN muster: it rewrites this block\n%s\n# END muster\n' "$2" >> "$draft" || return
  fi
  sync "$draft" && mv -f "$draft" "$1"
}

# open_ufw_family SUFFIX RULES. The suffix is 6 for IPv6, and empty for IPv4.
open_ufw_family() {
  local chain jumps='' table=$'*filter\n:muster-input - [0:0]\n:muster-forward - [0:0]\n'$2
  # With IPV6=no, ufw has no IPv6 chains.
  if ! "ip$1tables" --wait --list-rules "ufw$1-after-input" > /dev/null 2>&1; then
    [ -n "$1" ] || fail 'ufw is enabled, but has not loaded its rules. Run: ufw reload'
    return
  fi
  "ip$1tables-restore" --wait --noflush <<< "${table}COMMIT" || return
  for chain in input forward; do
    jumps+="-A ufw$1-after-$chain -j muster-$chain"$'\n'
    "ip$1tables" --wait --check "ufw$1-after-$chain" -j "muster-$chain" 2> /dev/null ||
      "ip$1tables" --wait --append "ufw$1-after-$chain" -j "muster-$chain" || return
  done
  replace_block "/etc/ufw/after$1.rules" "$table${jumps}COMMIT"
}

close_ufw() {
  local suffix chain
  for suffix in '' 6; do
    replace_block "/etc/ufw/after$suffix.rules" || return
    for chain in input forward; do
      while "ip${suffix}tables" --wait --delete "ufw$suffix-after-$chain" -j "muster-$chain"; do :; done
      "ip${suffix}tables" --wait --flush "muster-$chain" || continue
      "ip${suffix}tables" --wait --delete-chain "muster-$chain" || return
    done 2> /dev/null
  done
}

open_ufw() {
  on_undo firewall ufw "$(declare -f replace_block close_ufw)"$'\n'close_ufw &&
    open_ufw_family '' "$ufw_ipv4" && open_ufw_family 6 "$ufw_ipv6" && saved_in+=(/etc/ufw/after{,6}.rule[s])
}
