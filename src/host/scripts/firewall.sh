# shellcheck shell=bash disable=SC2154
# Opens each firewall that is on for the cluster. Needs undo.sh, ufw.sh and firewalld.sh. Given: firewalls, summary.

configure_firewalls() {
  local firewall saved_in=()
  rm -f "$MARKS/firewall"
  for firewall in "${firewalls[@]}"; do "open_$firewall" || return; done
  mark firewall "$summary" "${saved_in[@]}"
}
