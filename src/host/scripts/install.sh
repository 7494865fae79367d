# shellcheck shell=bash disable=SC2154
# Installs the release files that are in $uploads. Needs undo.sh. Given also: names and versions of the programs, and the
# texts containerd_config, containerd_unit and kubelet_unit. For the sandbox image: kubernetes_version and image_repository.
readonly BIN=/usr/local/bin
# The dot keeps what a failure leaves there out of the list of uploads.
readonly UNPACKED=$uploads/.unpacked
readonly UNITS=/etc/systemd/system

# place PART FOLDER FILE… moves programs there, each whole or not at all. With -Z, SELinux labels them as programs.
place() {
  local file drafts=$2/.muster-drafts
  # A folder that is ours is deleted whole.
  has_undo "$1" "$2" || for file in "${@:3}"; do own_file "$1" "$2/${file##*/}" || return; done
  own_tree "$1" "$drafts" && rm -rf "$drafts" && mkdir -p "$drafts" && chmod 755 "${@:3}" && mv -t "$drafts" "${@:3}" &&
    sync "$drafts"/* && mv -fZ -t "$2" "$drafts"/* && rmdir "$drafts"
}

unpack() {
  rm -rf "$UNPACKED" && mkdir "$UNPACKED" &&
    tar --extract --gzip --no-same-owner --file "$uploads/$1" --directory "$UNPACKED" "${@:2}"
}

# A pod network adds its own plugins there, and those that are there stay.
install_cni_plugins() {
  local file missing=()
  own_tree kubernetes /opt/cni/bin || return
  # By their modes, since `test -x` is false for every file of a noexec mount.
  while read -r file; do [ -e "/opt/cni/bin/${file##*/}" ] || missing+=("$file"); done < <(find "$UNPACKED" -type f -perm -u+x)
  ((${#missing[@]} == 0)) || place kubernetes /opt/cni/bin "${missing[@]}"
}

install_program() {
  case $1 in
    containerd) unpack "$1" --exclude containerd-stress && place runtime "$BIN" "$UNPACKED"/bin/{containerd{,-shim-runc-v2},ctr} ;;
    runc) place runtime /usr/local/sbin "$uploads/$1" ;;
    cni-plugins) unpack "$1" && install_cni_plugins ;;
    crictl) unpack "$1" && place kubernetes "$BIN" "$UNPACKED/crictl" ;;
    *) place kubernetes "$BIN" "$uploads/$1" ;;
  esac
}

# Its shims outlive it, and their mounts would keep its folders.
stop_containerd() {
  local pid
  systemctl --quiet disable --now containerd 2> /dev/null
  for pid in /proc/[0-9]*; do
    [ ! "$pid/exe" -ef /usr/local/bin/containerd-shim-runc-v2 ] || kill -KILL "${pid#/proc/}"
  done 2> /dev/null
  findmnt --raw --noheadings --output TARGET | grep -E '^/(run|var/lib)/containerd/' | sort -r | xargs -r umount --lazy
  systemctl reset-failed containerd 2> /dev/null
  ! systemctl is-active --quiet containerd
}

start_containerd() {
  local folder sandbox
  sandbox=$(kubeadm config images list --kubernetes-version "$kubernetes_version" \
    ${image_repository:+--image-repository "$image_repository"} | grep /pause:) || fail 'kubeadm names no sandbox image.'
  for folder in /var/lib/containerd /run/containerd /opt/containerd; do own_tree runtime "$folder" || return; done
  write_file runtime /etc/containerd/config.toml "${containerd_config//@SANDBOX@/$sandbox}" &&
    write_file runtime "$UNITS/containerd.service" "$containerd_unit" &&
    on_undo runtime service "$(declare -f stop_containerd) && stop_containerd" &&
    systemctl --quiet --no-reload enable containerd && systemctl daemon-reload || return
  systemctl restart containerd || fail "containerd did not start: $(journalctl --no-pager -qo cat -n 5 -u containerd)"
}

# Kubernetes itself makes these, and a wipe only empties them.
own_kubernetes_folders() {
  local path
  for path in /etc/{kubernetes,cni} /var/lib/{kubelet,etcd,cni} /var/log/{pods,containers} /usr/libexec/kubernetes \
    /lib/modules "$HOME/.kube"; do
    own_folder "$path" || return
  done
}

install_release() {
  local index
  ((${#names[@]} > 0)) || return 0
  own_kubernetes_folders || return
  # The mark tells a program of ours from one that somebody else installed, so it comes first.
  for index in "${!names[@]}"; do
    mark "${names[index]}" unfinished && install_program "${names[index]}" || return
  done
  hash -r
  if [[ " ${names[*]} " == *' kubelet '* ]]; then
    write_file kubernetes "$UNITS/kubelet.service" "$kubelet_unit" || return
    on_undo kubernetes service 'systemctl --quiet disable --now kubelet; systemctl reset-failed kubelet 2> /dev/null; true' || return
  fi
  if [[ " ${names[*]} " == *' containerd '* ]]; then start_containerd; else systemctl daemon-reload; fi || return
  for index in "${!names[@]}"; do mark "${names[index]}" "${versions[index]}" || return; done
  rm -rf "$uploads"
}
