# shellcheck shell=bash disable=SC2154
# The folders that Kubernetes uses on a host, and the names that it writes in them.
shopt -s dotglob

# The only folders that are ever emptied, with their kinds.
declare -rA STANDARD_FOLDERS=(
  [/etc/kubernetes]=kubeadm [/etc/cni/net.d]=cni [/var/lib/kubelet]=kubelet
  [/var/lib/cni]=cni-state [/var/lib/calico]=state [/var/log/pods]=state [/var/log/containers]=state
)

readonly KUBELET_PKI='kubelet\.(crt|key)|kubelet-(client|server)-.*\.pem'
readonly POD_UID='[0-9a-f-]{32,36}'

# For each kind of folder, the paths in it that Kubernetes or muster is known to write.
declare -A OWN_NAMES=(
  [kubeadm]='(admin|super-admin|kubelet|bootstrap-kubelet|controller-manager|scheduler)\.conf|muster-balancer|tmp/kubeadm-.*'
  [cni]='.*(antrea|calico|canal|cilium|flannel|kindnet|kube-?ovn|kube-?router|multus|weave).*'
  [kubelet]="pods/$POD_UID|(plugins|plugins_registry|pod-resources|device-plugins|checkpoints)/.*|pki/($KUBELET_PKI)"
  [kubelet-pki]=$KUBELET_PKI
  [pod-logs]=".+_.+_$POD_UID"
  [etcd]='member|restoring|before-(recovery|restore)-.+'
  [etcd-wal]='[0-9a-f]{16}-[0-9a-f]{16}\.wal(\.broken)?|[01]\.tmp'
  [cni-state]='.*'
  [state]='.*'
)
OWN_NAMES[kubeadm]+='|manifests/(etcd|kube-(apiserver|controller-manager|scheduler|sealos-lvscare)|muster-balancer)\.yaml'
OWN_NAMES[kubeadm]+='|pki/(ca|apiserver(-etcd-client|-kubelet-client)?|front-proxy-(ca|client))\.(crt|key)|pki/sa\.(key|pub)|pki/muster'
OWN_NAMES[kubeadm]+='|pki/etcd/(ca|server|peer|healthcheck-client)\.(crt|key)'
OWN_NAMES[kubelet]+='|(cpu|memory|dra|pod_status)_manager_state|(allocated|actuated)_pods_state|graceful_node_shutdown_state'
OWN_NAMES[kubelet]+='|image_manager|kubeadm-flags\.env'

# For each kind, the folders in it where Kubernetes's files and others may lie side by side.
declare -rA SUBFOLDERS=(
  [kubeadm]='manifests|pki|pki/etcd|tmp'
  [kubelet]='pki|pods|plugins(/kubernetes\.io(/csi(/[^/]+)?)?)?|plugins_registry|pod-resources|device-plugins|checkpoints'
  [cni-state]='networks|results'
)

# is_own KIND NAME PATH. kubeadm writes the kubelet's configuration to one place, whatever its root-dir.
is_own() { [[ $2 =~ ^(${OWN_NAMES[$1]})$ || $3 -ef /var/lib/kubelet/$2 && $2 =~ ^(instance-)?config\.yaml$ ]]; }

# is_subfolder KIND NAME PATH
is_subfolder() { [[ -n ${SUBFOLDERS[$1]-} && $2 =~ ^(${SUBFOLDERS[$1]})$ && -d $3 ]]; }

# check_folder KIND PATH. Both may come from the record, which anybody who can write to the cluster can edit.
check_folder() {
  [[ $1 =~ ^(kubelet|kubelet-pki|pod-logs|etcd|etcd-wal)$ || -n $1 && $2 == /* && ${STANDARD_FOLDERS[$2]-} == "$1" ]] &&
    [[ $2 == /* && $2/ != */../* && $(realpath -m -- "$2") != / ]] || fail "$2 cannot be a folder of Kubernetes."
}

# Fills `mount_points`. One that has several mounts is there as often.
read_mount_points() {
  local lines point
  mount_points=()
  mapfile -t lines < /proc/self/mountinfo
  for point in "${lines[@]}"; do
    point=${point#* * * * } point=${point%% *}
    # mountinfo writes a space as \040, and %b reads up to three digits after \0.
    printf -v point %b "${point//\\/\\0}"
    mount_points+=("$point")
  done
}

# Prints the mount points under a folder, deepest first, each ended by a NUL.
mounts_under() {
  local point found=()
  read_mount_points
  for point in "${mount_points[@]}"; do [[ $point != "$1"/* ]] || found+=("$point"); done
  ((${#found[@]} == 0)) || printf '%s\0' "${found[@]}" | sort -rz
}

# Fills `mounted`, and `above_mount` with every folder that has a mount point beneath it.
read_mounts() {
  local point
  declare -gA mounted=() above_mount=()
  read_mount_points
  for point in "${mount_points[@]}"; do
    mounted[$point]=1
    while point=${point%/*} && [ -n "$point" ]; do above_mount[$point]=1; done
  done
}

# Prints each user's kubeconfig, ended by a NUL.
home_kubeconfigs() {
  local file
  for file in {"$HOME",/home/*}/.kube/config; do [ ! -e "$file" ] && [ ! -L "$file" ] || printf '%s\0' "$file"; done
}
