# shellcheck shell=bash disable=SC2154
# Looks at the kubelet and the control plane, and changes nothing.

pod_logs=$(awk '$1 == "podLogsDir:" { gsub(/["\047]/, ""); print $2 }' "$KUBELET_CONFIG" 2> /dev/null)

# read_logs CONTAINER [POD] fills `logs` with those of its newest pod. Each start of its container has a file, and an
# index, of its number.
read_logs() {
  local folder file newest=
  for folder in "${pod_logs:-/var/log/pods}/kube-system_${2:-$1}"-*/"$1"; do
    [ "$newest" -nt "$folder" ] || newest=$folder
  done
  logs=()
  for file in ${newest:+"$newest"/*.log}; do [[ ! $file =~ /([0-9]+)\.log$ ]] || logs[BASH_REMATCH[1]]=$file; done
}

# logs_of CONTAINER [POD] lists them, oldest first.
logs_of() {
  local logs
  read_logs "$@"
  ((${#logs[@]} == 0)) || printf '%s\n' "${logs[@]}"
}

# Prints, for each part: its name, its process or 0, its restarts, and its manifest or configuration in base64.
list_parts() {
  local part pids logs restarts key value
  local -A kubelet=()
  for part in "${PARTS[@]}"; do
    [ -e "$MANIFESTS/$part.yaml" ] || continue
    pids=$(pid_of "$part") restarts=0
    read_logs "$part"
    for restarts in "${!logs[@]}"; do :; done
    : "${pids:=0}"
    echo "$part ${pids//$'\n'/,} $restarts $(base64 -w0 "$MANIFESTS/$part.yaml")"
  done
  while IFS='=' read -r key value; do kubelet[$key]=$value; done < <(systemctl show kubelet --property MainPID,NRestarts)
  echo "kubelet ${kubelet[MainPID]-0} ${kubelet[NRestarts]-0} $(base64 -w0 "$KUBELET_CONFIG")"
}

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
