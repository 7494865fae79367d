# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# A process's name is cut at 15 letters.
pid_of() { pids_with comm -x "${1:0:15}" | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
is_running() { ! has_stopped "$1"; }

# A static pod's UID is the hash of its manifest, and names its cgroup.
pod_of() { pid_of "$1" | while read -r pid; do grep -soE -m1 'pod[0-9a-f_-]{32,}' "/proc/$pid/cgroup"; done; }
has_new_pod() { pod_of "$1" | grep -qvxF "${2:-none}"; }

# An API server would spend a minute on letting its watches go.
end_part() {
  local pid
  for pid in $(pid_of "$1"); do
    kill "$pid" || continue
    within "$([ "$1" = etcd ] && echo 30 || echo 3)" has_ended "$pid" || kill -KILL "$pid" || true
  done 2> /dev/null
}

# The kubelet stops first, or it would start each part again, even one whose manifest has just gone.
end_control_plane() {
  local part
  systemctl stop kubelet || return
  # Twice, in case the runtime was starting one.
  for part in kube-scheduler kube-controller-manager kube-apiserver etcd "${PARTS[@]}"; do end_part "$part"; done
  for part in "${PARTS[@]}"; do within 60 has_stopped "$part" || return; done
}

# A new kubelet needs no API to start the parts, and forgets the pause of up to five minutes for one that was failing.
restart_control_plane() {
  local part stopped=yes
  end_control_plane || stopped=
  systemctl start kubelet || return
  [ -n "$stopped" ] || fail 'The control plane did not stop.'
  for part in "${PARTS[@]}"; do
    [ ! -e "$MANIFESTS/$part.yaml" ] || within 180 is_running "$part" || fail "$part did not start again."
  done
}
