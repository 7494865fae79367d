# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly KUBELET_CONFIG=/var/lib/kubelet/config.yaml
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# A process's name is cut at 15 letters.
pid_of() { pids_with comm -x "${1:0:15}" | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
is_running() { ! has_stopped "$1"; }

# An API server would spend a minute on letting its watches go.
end_part() {
  local pid
  for pid in $(pid_of "$1"); do
    kill "$pid" || continue
    within "$([ "$1" = etcd ] && echo 30 || echo 3)" has_ended "$pid" || kill -KILL "$pid" || true
  done 2> /dev/null
}

# The kubelet stops first, or it would start each part again, even one whose manifest has just gone.
end_parts() {
  local part index
  systemctl stop kubelet || return
  # etcd last. Then all once more, in case the runtime was starting one.
  for ((index = $#; index > 0; index--)); do end_part "${!index}"; done
  for part in "$@"; do end_part "$part"; done
  for part in "$@"; do within 60 has_stopped "$part" || return; done
}

end_control_plane() { end_parts "${PARTS[@]}"; }

# Restarts the kubelet, and those of these parts that the host has. Whatever runs afterwards is from the files as they
# are now. A new kubelet needs no API, and forgets the pause of up to five minutes for a part that was failing.
restart_parts() {
  local part parts=() stopped=yes
  for part in "$@"; do [ ! -e "$MANIFESTS/$part.yaml" ] || parts+=("$part"); done
  end_parts "${parts[@]}" || stopped=
  systemctl reset-failed kubelet
  systemctl start kubelet || return
  [ -n "$stopped" ] || fail 'The control plane did not stop.'
}
