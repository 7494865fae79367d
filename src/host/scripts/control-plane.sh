# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly KUBELET_CONFIG=/var/lib/kubelet/config.yaml
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# The kernel truncates a process's name to 15 characters.
pid_of() { pids_with comm -x "${1:0:15}" | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
is_running() { ! has_stopped "$1"; }

# Only etcd gets long to shut down. An API server would spend a minute closing its watches.
end_part() {
  local pid
  for pid in $(pid_of "$1"); do
    kill "$pid" || continue
    within "$([ "$1" = etcd ] && echo 30 || echo 3)" has_ended "$pid" || kill -KILL "$pid" || true
  done 2> /dev/null
}

# A keepalived that stops tells the other masters, and one of them takes the VIP at once.
hand_over_vip() { [ ! -e "$VIP/setting" ] || systemctl try-restart "$VIP_UNIT" || true; }

# The kubelet stops first, or it would start each part again, even one whose manifest has just gone.
end_parts() {
  local part index
  [[ $* != *kube-apiserver* && $* != *etcd* ]] || hand_over_vip
  systemctl stop kubelet || return
  # Stops etcd last. A second pass catches any part that the runtime was just starting.
  for ((index = $#; index > 0; index--)); do end_part "${!index}"; done
  for part in "$@"; do end_part "$part"; done
  for part in "$@"; do within 60 has_stopped "$part" || return; done
}

end_control_plane() { end_parts "${PARTS[@]}"; }

# Restarts the kubelet and the given parts, so that all run from the current files. This needs no API, and it clears the
# kubelet's crash backoff of up to five minutes.
restart_parts() {
  local part parts=() stopped=yes
  # An API server without its etcd hangs, and a kubelet that waits for it starts no pod for minutes, etcd included.
  [[ $* != *etcd* || $* = *kube-apiserver* ]] || set -- "$@" kube-apiserver
  for part in "$@"; do [ ! -e "$MANIFESTS/$part.yaml" ] || parts+=("$part"); done
  end_parts "${parts[@]}" || stopped=
  systemctl reset-failed kubelet
  systemctl start kubelet || return
  [ -n "$stopped" ] || fail 'The control plane did not stop.'
}
