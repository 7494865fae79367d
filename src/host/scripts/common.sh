# shellcheck shell=bash
# Runs before every other script. A host need only have bash, coreutils, util-linux, iproute2, awk and systemd.
set -u
shopt -s nullglob

: "${endpoint_name:=apiserver.cluster.local}"
readonly JOIN_MARKER=/var/lib/muster/claim
readonly INVENTORY=/var/lib/muster/preexisting
readonly COPIED=/var/lib/muster/copied
readonly BALANCER=/etc/kubernetes/muster-balancer
readonly IMAGES=/var/lib/muster/images
readonly NAMES=/var/lib/muster/names
readonly MARKS=/var/lib/muster/marks
readonly FILES=/var/lib/muster/files
readonly GROUP_KUBELET=/var/lib/muster/kubelet.json
readonly ENCRYPTION=/etc/kubernetes/pki/muster-encryption.yaml
readonly UPLOADS=/var/lib/muster/uploads
readonly NEW_PROGRAMS=/usr/local/.muster-uploads
readonly CERTS=/etc/containerd/certs.d
readonly VIP=/etc/muster/vip
readonly HELM_FOLDER=/var/lib/muster/helm
readonly VIP_CHECKED=/run/muster-vip/checked
readonly PKI=/etc/kubernetes/pki
readonly CA_FOLDER=$PKI/muster
readonly CA_HISTORY=$CA_FOLDER/history
readonly CA_STAGE=$CA_FOLDER/stage
readonly LOCK=/run/muster.lock
readonly LVSCARE_MANIFEST=/etc/kubernetes/manifests/kube-sealos-lvscare.yaml
readonly JOB_UNIT=muster-job.service
readonly VIP_UNIT=muster-vip.service
readonly BOOT_UNIT=muster-balancer-boot.service

fail() {
  echo "$*" >&2
  exit 1
}

has() { command -v "$1" > /dev/null; }

# file_matches FILE PATTERN is grep without a process, of which an inspection starts as few as it can.
file_matches() {
  local text=
  read -r -d '' text 2> /dev/null < "$1"
  [[ $text =~ $2 ]]
}

# within SECONDS COMMAND… repeats the command until it succeeds.
within() {
  local deadline=$((SECONDS + $1)) pause=0.02
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep "$pause"
    pause=0.1
  done
}

port_listens() { true 2> /dev/null < "/dev/tcp/127.0.0.1/$1"; }

# The first certificate on standard input.
to_der() { sed -n '/-----END CERTIFICATE/q; /-----BEGIN CERTIFICATE/,${/-----/!p}' | base64 -di; }

fingerprint() { to_der | sha256sum | cut -d' ' -f1; }

is_in_history() { [[ -s $CA_HISTORY && " $(< "$CA_HISTORY") " == *" $1 "* ]]; }

# A cluster is known by its first CA for life. Prints that one's fingerprint, for the CA on standard input.
first_ca() {
  local ca
  ca=$(fingerprint)
  if is_in_history "$ca"; then cut -d' ' -f1 "$CA_HISTORY"; else echo "$ca"; fi
}

# Given: ca_history, in a cluster whose CA has been replaced.
write_ca_history() { [ -z "${ca_history-}" ] || put "$CA_HISTORY" "$ca_history"; }

# pids_with FILE GREP_ARGUMENT… lists the processes whose /proc/PID/FILE matches.
pids_with() {
  local file
  for file in $(cd /proc && exec grep -ls "${@:2}" [0-9]*/"$1"); do echo "${file%%/*}"; done
}

# The host's own kubelets, without those of a cluster that runs in containers on it.
kubelet_pids() {
  local pid
  for pid in $(pids_with comm -x kubelet); do [ ! "/proc/$pid/ns/pid" -ef /proc/self/ns/pid ] || echo "$pid"; done
}

# Prints the running kubelet's arguments, one on each line, or else those from its flags file and its unit.
kubelet_arguments() {
  local pid unit file argument found=
  for pid in $(kubelet_pids); do
    while IFS= read -r -d '' argument; do printf '%s\n' "$argument" && found=yes; done < "/proc/$pid/cmdline"
    [ -z "$found" ] || return 0
  done 2> /dev/null
  unit=$(timeout 5 systemctl show --property Environment,EnvironmentFiles,ExecStart kubelet 2> /dev/null)
  {
    # What the unit adds comes after kubeadm's flags, and wins.
    grep -sv '^ *#' /var/lib/kubelet/kubeadm-flags.env
    grep '^Environment=' <<< "$unit"
    sed -n '/kubeadm-flags\.env/d; s/^EnvironmentFiles=\([^ ]*\).*/\1/p' <<< "$unit" | while read -r file; do grep -sv '^ *#' "$file"; done
    grep '^ExecStart=' <<< "$unit"
  } | sed "s/=[\"']*--/ --/g; s/[\"']//g" | tr -s ' \t' '\n'
}

# read_kubelet_flags fills `kubelet_flags`, by name. The last value of a flag counts.
read_kubelet_flags() {
  local argument name=
  declare -gA kubelet_flags=()
  while IFS= read -r argument; do
    case $argument in
      --?*=*) name=${argument%%=*} && kubelet_flags[${name#--}]=${argument#*=} name= ;;
      --?*) name=${argument#--} ;;
      *) [ -z "$name" ] || kubelet_flags[$name]=$argument name= ;;
    esac
  done < <(kubelet_arguments)
}

# Sets key and value from the line of kubelet.conf that names or holds the kubelet's certificate.
read_kubelet_certificate() {
  [ -r /etc/kubernetes/kubelet.conf ] || return
  while read -r key value || [ -n "$key" ]; do
    [[ $key != client-certificate: && $key != client-certificate-data: ]] || return 0
  done < /etc/kubernetes/kubelet.conf
  return 1
}

# The Node that the kubelet's certificate is for. In DER, the byte before a name is its length.
node_name() {
  local LC_ALL=C key value subject before length
  read_kubelet_certificate || return 0
  subject=$(if [ "$key" = client-certificate: ]; then to_der < "$value"; else base64 -d <<< "$value" | to_der; fi 2> /dev/null | tr -d '\0')
  [[ $subject == *system:node:* ]] || return 0
  before=${subject%%system:node:*} subject=${subject#*system:node:}
  printf -v length %d "'${before: -1}"
  echo "${subject:0:length - 12}"
}

# A lock lasts for 30 s after its last renewal, by this host's own clock.
lock_holder() { [ ! -s "$LOCK" ] || (($(date +%s) - $(stat -c %Y "$LOCK") > 30)) || cat "$LOCK"; }

job_has_ended() {
  case $(systemctl is-active "$JOB_UNIT" 2> /dev/null) in active | activating | deactivating) return 1 ;; esac
}

# The configuration that the running containerd was started with, its imports included.
containerd_config() {
  local pid file=
  for pid in $(pids_with comm -x containerd); do
    [ "/proc/$pid/ns/pid" -ef /proc/self/ns/pid ] || continue
    file=$(tr '\0' ' ' < "/proc/$pid/cmdline" | sed -nE 's/.* (--config|-c)[= ]([^ ]+).*/\2/p')
    # Docker and k3s may run one of their own beside it.
    [[ $file == */docker/* || $file == */rancher/* ]] || break
    file=
  done 2> /dev/null
  timeout 10 containerd ${file:+--config "$file"} config dump 2> /dev/null
}

containerd_reads_certs_folder() { containerd_config | grep -q "config_path = .*$CERTS"; }

disables_cri() { grep -qE "^disabled_plugins.*[\"'.]cri[\"']"; }

# Docker's packages run a containerd without CRI, so that one is chosen only if there is no other runtime.
cri_socket() {
  local socket sockets=()
  for socket in containerd/containerd.sock crio/crio.sock cri-dockerd.sock; do
    [ -S "/run/$socket" ] && grep -q "/run/$socket\$" /proc/net/unix && sockets+=("unix:///run/$socket")
  done
  if [[ ${#sockets[@]} -gt 1 && ${sockets[0]} == *containerd* ]] && containerd_config | disables_cri; then
    echo "${sockets[1]}"
  else
    echo "${sockets[0]-}"
  fi
}

# etcd_folder_entry FOLDER prints one name that is in it. A disk of its own has a lost+found, which does not count.
etcd_folder_entry() { [ ! -d "$1" ] || find "$1/" -mindepth 1 -maxdepth 1 ! -name lost+found -printf '%f\n' -quit; }

swap_is_on() { file_matches /proc/swaps $'\n/'; }

has_swap() {
  swap_is_on && return
  file_matches /etc/fstab swap && awk '$1 !~ /^#/ && $3 == "swap" && $4 !~ /noauto/ { found = 1 } END { exit !found }' /etc/fstab
}

address_of() { awk -v name="$1" '{ sub("#.*", ""); for (i = 2; i <= NF; i++) if (tolower($i) == name) { print $1; exit } }' /etc/hosts; }

# point_name NAME [ADDRESS] points the name at that address in /etc/hosts, or removes it. Other names on its lines stay.
point_name() {
  local hosts
  hosts=$(awk -v name="$1" '{
    found = 0; others = 0; kept = $1
    for (i = 2; i <= NF && $1 !~ /^#/ && $i !~ /^#/; i++)
      if (tolower($i) == name) found = 1; else { kept = kept " " $i; others++ }
    for (; i <= NF; i++) kept = kept " " $i
    if (!found) print; else if (others) print kept
  }' /etc/hosts) || return
  [ -z "${2-}" ] || hosts+=$'\n'"$2 $1"
  # In place, because the file may be a bind mount.
  [ "$hosts" = "$(< /etc/hosts)" ] || printf '%s\n' "$hosts" > /etc/hosts || return
  if [ -n "${2-}" ]; then put "$NAMES/$1" "$2"; else rm -f "$NAMES/$1"; fi
}

point_endpoint() { point_name "$endpoint_name" "$@"; }

# Also restarts the kubelet and kube-proxy, which would keep using the old address.
move_endpoint() {
  [ "$(address_of "$endpoint_name")" != "$1" ] || return 0
  point_endpoint "$1" || return
  ! grep -qF "$endpoint_name" /etc/kubernetes/kubelet.conf || systemctl restart kubelet
  pids_with comm -x kube-proxy | xargs -r kill || true
}

# So that kubectl works for root on a master.
link_kubeconfig() {
  [ -e "$HOME/.kube/config" ] || { mkdir -p "$HOME/.kube" && ln -sf /etc/kubernetes/admin.conf "$HOME/.kube/config"; }
}

# with_config COMMAND… gives kubeadm $config, in a file that is private and lasts no longer than the command.
with_config() {
  local file status=0
  file=$(mktemp "${work:-/run}/muster.XXXXXX.yaml") || return
  # shellcheck disable=SC2154
  printf '%s' "$config" > "$file" && "$@" --config "$file" || status=$?
  rm -f "$file"
  return "$status"
}

# put PATH TEXT writes a file atomically. The temporary name starts with a dot, so the kubelet ignores it.
put() {
  local draft="${1%/*}/.${1##*/}.draft"
  (umask 022 && { [ -d "${1%/*}" ] || mkdir -p "${1%/*}"; } && printf '%s' "$2" > "$draft") && mv -f "$draft" "$1"
}
