# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# A process's name is cut at 15 letters.
pid_of() { pids_with comm -x "${1:0:15}" | while read -r pid; do ! grep -qs kubepods "/proc/$pid/cgroup" || echo "$pid"; done; }
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
runs_anew() { pid_of "$1" | grep -qvxF "${2:-none}"; }

# An API server would spend a minute on letting its watches go.
end_part() {
  local pid
  for pid in $(pid_of "$1"); do
    kill "$pid"
    within "$([ "$1" = etcd ] && echo 30 || echo 3)" has_ended "$pid" || kill -KILL "$pid"
  done 2> /dev/null
  return 0
}

# The kubelet starts a part again when its process ends, without waiting for an API that the part may be needed for.
restart_part() {
  local before
  [ -e "$MANIFESTS/$1.yaml" ] || return 0
  before=$(pid_of "$1")
  end_part "$1"
  # A part that has been failing is started again only after a pause of up to five minutes, which a new kubelet forgets.
  within 20 runs_anew "$1" "$before" || { systemctl restart kubelet && within 120 runs_anew "$1" "$before"; } ||
    fail "$1 did not start again."
}
