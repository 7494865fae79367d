# shellcheck shell=bash disable=SC2154
# Looks at the kubelet and the control plane, and changes nothing.

# logs_of CONTAINER [POD]: the logs of its newest pod, oldest first. Each start of its container has a file, named by its number.
logs_of() {
  local root folder newest=
  root=$(awk '$1 == "podLogsDir:" { print $2 }' "$KUBELET_CONFIG" 2> /dev/null)
  for folder in "${root:-/var/log/pods}/kube-system_${2:-$1}"-*/"$1"; do
    [ "$newest" -nt "$folder" ] || newest=$folder
  done
  [ -z "$newest" ] || printf '%s\n' "$newest"/*.log | sort -V
}

# Prints, for each part: its name, its process or 0, its restarts, and its manifest or configuration in base64.
list_parts() {
  local part pids log
  for part in "${PARTS[@]}"; do
    [ -e "$MANIFESTS/$part.yaml" ] || continue
    pids=$(pid_of "$part" | paste -sd,) log=$(logs_of "$part" | tail -n 1)
    echo "$part ${pids:-0} $(basename "${log:-0}" .log) $(base64 -w0 "$MANIFESTS/$part.yaml")"
  done
  echo "kubelet $(kubelet_property MainPID) $(kubelet_property NRestarts) $(base64 -w0 "$KUBELET_CONFIG")"
}

kubelet_property() { systemctl show kubelet --property "$1" | cut -d= -f2; }

kubelet_log() { journalctl --unit kubelet --since -3min --lines 2000 --output cat --quiet; }

# Given: part. A container that could not be started has no log, and the kubelet says why.
print_log() {
  local logs
  [ "$part" != kubelet ] || { kubelet_log; return; }
  mapfile -t logs < <(logs_of "$part" | tail -n 2)
  if is_running "$part" || [ "${logs[*]: -1}" -nt "$MANIFESTS/$part.yaml" ]; then
    tail -q -n 1000 /dev/null "${logs[@]}" | cut -d' ' -f4- | grep . && return
  fi
  kubelet_log | grep -F "$part-" || true
}

# Given: paths.
list_missing() {
  local path
  for path in "${paths[@]}"; do [ -e "$path" ] || printf '%s\0' "$path"; done
}
