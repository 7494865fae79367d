# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# A process's name is cut at 15 letters.
pid_of() { pids_with comm -x "${1:0:15}" | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
runs_anew() { pid_of "$1" | grep -qvxF "${2:-none}"; }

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

# The kubelet starts a part again when its process ends, without waiting for an API that the part may be needed for.
restart_control_plane() {
  local part
  local -A before
  for part in kube-scheduler kube-controller-manager kube-apiserver etcd; do
    [ -e "$MANIFESTS/$part.yaml" ] || continue
    before[$part]=$(pid_of "$part")
    end_part "$part"
  done
  # A part that has been failing is started again only after a pause of up to five minutes, which a new kubelet forgets.
  systemctl restart kubelet || return
  for part in "${!before[@]}"; do within 180 runs_anew "$part" "${before[$part]}" || fail "$part did not start again."; done
}
