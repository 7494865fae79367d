# shellcheck shell=bash disable=SC2154
# Checks the container runtime, and stops pods without it. Given, for stop_pods: uids, grace_seconds.

# The running kubelet's flag overrides its configuration file.
kubelet_socket() {
  local pid arguments config
  pid=$(pids_with comm -x kubelet | head -1)
  [ -n "$pid" ] || return 0
  arguments=$(tr '\0' ' ' < "/proc/$pid/cmdline")
  config=$(sed -nE 's/.* --config[= ]([^ ]+).*/\1/p' <<< "$arguments")
  {
    sed -nE 's/.* --container-runtime-endpoint[= ]([^ ]+).*/\1/p' <<< "$arguments"
    [ -z "$config" ] || sed -nE 's/^containerRuntimeEndpoint: *"?([^" ]+).*/\1/p' "$config"
  } | head -1 | sed 's|^unix://||'
}

# The kernel lists a socket under the path that it was bound to, which may lead through /var/run.
is_listening() {
  local path
  while read -r path; do
    [ ! "$path" -ef "$1" ] || return 0
  done < <(awk '$4 == "00010000" { print $8 }' /proc/net/unix)
  return 1
}

# Waits a few seconds, in case the runtime is only restarting.
dead_socket() {
  local socket
  socket=$(kubelet_socket)
  [ -z "$socket" ] || within 4 is_listening "$socket" || echo "$socket"
}

# A pod's cgroup is named after its UID, in which the systemd driver has underscores for hyphens.
pod_pids() {
  local uid patterns=()
  for uid in "${uids[@]}"; do patterns+=(-e "pod$uid" -e "pod${uid//-/_}"); done
  ((${#patterns[@]} == 0)) || pids_with cgroup -F "${patterns[@]}"
}

# Skips zombies: they write nothing, and there may be no process left to reap them.
running_pids() {
  local pid
  for pid in $(pod_pids); do
    ! grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$pid"/task/*/status /dev/null || echo "$pid"
  done
}

have_stopped() { [ -z "$(running_pids)" ]; }

kill_pods() {
  running_pids | xargs -r kill -KILL 2> /dev/null
  have_stopped
}

stop_pods() {
  running_pids | xargs -r kill -TERM 2> /dev/null
  within "$grace_seconds" have_stopped || within 20 kill_pods || fail "These processes do not end: $(running_pids | xargs)"
}
