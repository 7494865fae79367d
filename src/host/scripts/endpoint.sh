# shellcheck shell=bash disable=SC2154
# Jobs that move a host to another endpoint of the API.

server_in() { awk '$1 == "server:" { print $2; exit }' "$1"; }

# Given: server, own_server, undo_seconds. A part that uses its own master's API server stays with that.
switch_endpoint() {
  local name file files=() parts=()
  for name in admin super-admin kubelet controller-manager scheduler; do
    file=/etc/kubernetes/$name.conf
    [[ -e $file && ($name == *admin || $(server_in "$file") != "$own_server") ]] || continue
    files+=("$file")
    [[ $name == *admin || $name == kubelet ]] || parts+=("kube-$name")
  done
  lock_changes && save_files "${files[@]}" && schedule_rollback "$undo_seconds" || return
  for file in "${files[@]}"; do
    sed -i -E --follow-symlinks "s#^( *server:).*#\1 $server#" "$file" && sync "$file" || return
    [ "$(server_in "$file")" = "$server" ] || fail "$file names no server that could be replaced."
  done
  restart_parts "${parts[@]}"
}

# Takes away the balancer, and the name that led to it or to the master itself. Needs balancer.sh.
remove_own_endpoint() { rm -rf "$BALANCER_MANIFEST" "$LVSCARE_MANIFEST" "$BALANCER" && point_endpoint; }
