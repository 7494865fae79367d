# shellcheck shell=bash
# The static pods of a master, by the names of their manifests.
readonly MANIFESTS=/etc/kubernetes/manifests
readonly KUBELET_CONFIG=/var/lib/kubelet/config.yaml
readonly REBUILD=/var/lib/muster/rebuild
readonly PARTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)

# A pod's cgroup is named after its UID, which is a UUID if the pod comes from the API, and a hash if it is static.
is_in_static_pod() {
  local cgroups
  { IFS= read -r -d '' cgroups < "/proc/$1/cgroup"; } 2> /dev/null || true
  [[ ${cgroups-} == *kubepods* && ! $cgroups =~ pod[0-9a-f]{8}[-_] ]]
}

# Such as one that is only for events.
is_second_etcd() { grep -zs '^--listen-client-urls=' "/proc/$1/cmdline" | grep -zqv :2379; }

# Leaves out a workload that runs a program of the same name. The kernel truncates a name to 15 characters.
pid_of() {
  local pid
  for pid in $(pids_with comm -x "${1:0:15}"); do
    ! is_in_static_pod "$pid" || { [ "$1" = etcd ] && is_second_etcd "$pid"; } || echo "$pid"
  done
}
has_stopped() { [ -z "$(pid_of "$1")" ]; }
has_ended() { [ ! -e "/proc/$1" ]; }
is_running() { ! has_stopped "$1"; }

# Prints the image of the static pod with this name. A rebuild of etcd sets the manifests aside.
image_of() {
  grep -hs '^[ -]*image:' "$MANIFESTS/$1.yaml" "$REBUILD"/*/"$1.yaml" | awk 'NR == 1 { gsub(/["\047\r]/, ""); print $NF }'
}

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
