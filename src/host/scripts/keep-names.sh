# shellcheck shell=bash
# cloud-init may write /etc/hosts anew at each boot. So before the kubelet starts, the names that muster has set there
# are set again. Needs undo.sh.
keep_names() {
  local script=/var/lib/muster/restore-names.sh drop_in=/etc/systemd/system/kubelet.service.d/20-muster-names.conf
  [ -d "$NAMES" ] && [ ! -e "$drop_in" ] || return 0
  write_file names "$script" "NAMES=$NAMES
$(declare -f address_of put point_name)"'
for file in "$NAMES"/*; do
  [ ! -s "$file" ] || [ -n "$(address_of "${file##*/}")" ] || point_name "${file##*/}" "$(< "$file")"
done
' && write_file names "$drop_in" "[Service]
ExecStartPre=-$BASH $script
"
}

# For a kubelet that runs already.
keep_names_now() {
  keep_names && { [ "$(systemctl show --property NeedDaemonReload kubelet)" != NeedDaemonReload=yes ] || systemctl daemon-reload; }
}
