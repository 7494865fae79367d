# shellcheck shell=bash disable=SC2154,SC2016
# Runs keepalived for the API's VIP. What changes the host needs undo.sh.
readonly VIP_UNIT_FILE=/etc/systemd/system/$VIP_UNIT

# Given: setting, keepalived_config, unit, check, summary.
configure_vip() {
  rm -f "$MARKS/vip"
  # The old unit has to delete its own address.
  [ ! -e "$VIP_UNIT_FILE" ] || [ "$(< "$VIP_UNIT_FILE")"$'\n' = "$unit" ] || systemctl stop "$VIP_UNIT" || return
  # keepalived writes this one itself when it starts.
  own_file vip /etc/iproute2/rt_addrprotos.d/keepalived.conf || return
  write_file vip "$VIP/setting" "$setting"$'\n' &&
    write_file vip "$VIP/check" "$check" && chmod 755 "$VIP/check" &&
    write_file vip "$VIP/keepalived.conf" "$keepalived_config" &&
    write_file vip "$VIP_UNIT_FILE" "$unit" &&
    on_undo vip unit "$(declare -p VIP_UNIT MARKS UNDO && declare -f stop_vip spare_keepalived)"$'\nspare_keepalived; stop_vip' &&
    systemctl daemon-reload && systemctl --quiet enable "$VIP_UNIT" && systemctl reload-or-restart "$VIP_UNIT" &&
    mark vip "$summary" "$VIP"/{setting,check,keepalived.conf} "$VIP_UNIT_FILE"
}

stop_vip() {
  rm -f "$MARKS/vip"
  [ -e "/etc/systemd/system/$VIP_UNIT" ] || return 0
  systemctl --quiet disable --now "$VIP_UNIT" || return
  systemctl reset-failed "$VIP_UNIT" 2> /dev/null || true
}

# The operator may have begun to use the keepalived that we installed. Its packages then stay.
spare_keepalived() {
  local entry
  systemctl --quiet is-active keepalived.service || return 0
  for entry in "$UNDO"/[0-9]*.vip.packages-*; do
    [ ! -e "$entry" ] || echo 'echo "Kept: the package keepalived, which keepalived.service uses"' > "$entry"
  done
}

# The folders' entries stay for the wipe, because they delete only what is empty, and other parts may use the folders.
remove_vip() {
  local entry
  undo_part vip || return
  for entry in "$UNDO"/[0-9]*.folder.%etc%{muster,iproute2}*; do bash "$entry"; done
  systemctl daemon-reload
}

# Any packet makes the kernel ask the subnet who has the address, and no firewall hides the answer. Given: address.
find_occupant() {
  ip neighbour flush to "$address"
  { echo > "/dev/udp/$address/9"; } 2> /dev/null
  within 2 print_occupant || true
}

print_occupant() { ip neighbour show to "$address" | sed -n 's/.* lladdr \([^ ]*\).*/\1/p' | grep -m 1 .; }

print_vip_log() { journalctl --unit "$VIP_UNIT" --since -3min --lines 5 --output cat --quiet; }
