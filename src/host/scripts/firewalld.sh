# shellcheck shell=bash disable=SC2154
# Keeps the cluster's rules in a zone and two policies of their own, so that no zone of the operator's is edited. Only
# their creation and deletion take a reload. Needs undo.sh. Given: rich_rules, ranges.
readonly FIREWALLD_FILES=(/etc/firewalld/{zones/muster-pods,policies/muster-{input,forward}}.xml)

# Prints `ZONE KIND=VALUE` for each rule in force in the operator's zones.
zone_rules() {
  firewall-cmd --list-all-zones | awk '
    /^[^ \t]/ { zone = $1 }
    zone == "muster-pods" { next }
    $1 ~ /^(sources|services|ports|protocols|source-ports|icmp-blocks):$/ {
      for (i = 2; i <= NF; i++) print zone, substr($1, 1, length($1) - 2) "=" $i
    }
    $1 ~ /^(masquerade|forward):$/ && $2 == "yes" { print zone, substr($1, 1, length($1) - 1) }
    $1 ~ /^port=/ { print zone, "forward-port=" $1 }
    $1 == "rule" { sub(/^[ \t]+/, ""); print zone, "rich-rule=" $0 }' | sort
}

# A reload drops what the operator has changed without --permanent, which may be what lets SSH in. That is put back.
reload_firewalld() {
  local before after zone rule
  before=$(zone_rules) && firewall-cmd --quiet --reload && after=$(zone_rules) || return
  while read -r zone rule; do
    [ -z "$zone" ] || firewall-cmd --quiet --zone "$zone" "--add-$rule" || return
  done < <(comm -23 <(echo "$before") <(echo "$after"))
  while read -r zone rule; do
    [ -z "$zone" ] || firewall-cmd --quiet --zone "$zone" "--remove-$rule" || return
  done < <(comm -13 <(echo "$before") <(echo "$after"))
}

# A range can be in only one zone, so one that the operator has put in a zone stays there.
pod_zone() {
  local range
  echo '<zone target="ACCEPT"><short>Pods and Services, by muster</short>'
  for range in "${ranges[@]}"; do
    zone_rules | grep -qF " source=$range" || echo "<source address=\"$range\"/>"
  done
  echo '</zone>'
}

# policy TARGET EGRESS_ZONE
policy() { echo "<policy target=\"$1\"><ingress-zone name=\"ANY\"/><egress-zone name=\"$2\"/></policy>"; }

create_policies() {
  local zone forward
  zone=$(pod_zone) forward=$(policy ACCEPT muster-pods)
  if [ "$(cat "${FIREWALLD_FILES[0]}" "${FIREWALLD_FILES[2]}" 2> /dev/null)" = "$zone"$'\n'"$forward" ] &&
    [ -e "${FIREWALLD_FILES[1]}" ] && firewall-cmd --quiet --info-policy muster-input; then return; fi
  put "${FIREWALLD_FILES[0]}" "$zone"$'\n' && put "${FIREWALLD_FILES[2]}" "$forward"$'\n' || return
  [ -e "${FIREWALLD_FILES[1]}" ] || put "${FIREWALLD_FILES[1]}" "$(policy CONTINUE HOST)"$'\n' || return
  reload_firewalld
}

# set_rich_rules [--permanent]. The new rules come before the old ones go.
set_rich_rules() {
  local command=(firewall-cmd "$@" --policy muster-input) present missing surplus
  present=$("${command[@]}" --list-rich-rules) || return
  mapfile -t missing < <(printf '%s\n' "${rich_rules[@]}" | grep -vxF -f <(echo "$present"))
  mapfile -t surplus < <(grep . <<< "$present" | grep -vxF -f <(printf '%s\n' "${rich_rules[@]}"))
  ((${#missing[@]} == 0)) || "${command[@]}" --quiet "${missing[@]/#/--add-rich-rule=}" || return
  ((${#surplus[@]} == 0)) || "${command[@]}" --quiet "${surplus[@]/#/--remove-rich-rule=}"
}

close_firewalld() {
  rm -f "${FIREWALLD_FILES[@]}" "${FIREWALLD_FILES[@]/%/.old}" || return
  ! systemctl is-active --quiet firewalld || reload_firewalld
}

open_firewalld() {
  firewall-cmd --get-policies > /dev/null || fail 'firewalld does not answer, or is older than 0.9, which muster needs.'
  own_folder /etc/firewalld/zones && own_folder /etc/firewalld/policies &&
    on_undo firewall firewalld "$(declare -p FIREWALLD_FILES && declare -f zone_rules reload_firewalld close_firewalld)"$'\n'close_firewalld &&
    create_policies && set_rich_rules && set_rich_rules --permanent && saved_in+=("${FIREWALLD_FILES[@]}") && sync "${FIREWALLD_FILES[@]}"
}
