# shellcheck shell=bash disable=SC2154
# Installs the release files that are in $UPLOADS. Needs undo.sh. Given: names and versions of the programs, and the texts
# containerd_config, containerd_unit and kubelet_unit. For the sandbox image: kubernetes_version and image_repository.
readonly BIN=/usr/local/bin
# Not in /run, which has a tenth of the memory on Debian and Ubuntu.
readonly UNPACKED=$UPLOADS/unpacked
readonly UNITS=/etc/systemd/system

# place PART SOURCE PATH moves a file. With -Z, SELinux labels it as a program.
place() {
  local draft=${3%/*}/.${3##*/}.draft
  own_file "$1" "$3" && mkdir -p "${3%/*}" && chmod 755 "$2" && mv -fZ "$2" "$draft" && sync "$draft" && mv -f "$draft" "$3"
}

unpack() { rm -rf "$UNPACKED" && mkdir "$UNPACKED" && tar --extract --gzip --no-same-owner --file "$UPLOADS/$1" --directory "$UNPACKED" "${@:2}"; }

install_program() {
  local file
  case $1 in
    containerd)
      unpack "$1" --exclude containerd-stress || return
      for file in containerd containerd-shim-runc-v2 ctr; do place runtime "$UNPACKED/bin/$file" "$BIN/$file" || return; done
      ;;
    runc) place runtime "$UPLOADS/$1" /usr/local/sbin/runc ;;
    cni-plugins)
      # A pod network adds its own plugins there.
      unpack "$1" && own_tree kubernetes /opt/cni/bin || return
      # By their modes, since `test -x` is false for every file of a noexec mount.
      while read -r file; do
        [ -e "/opt/cni/bin/${file##*/}" ] || place kubernetes "$file" "/opt/cni/bin/${file##*/}" || return
      done < <(find "$UNPACKED" -type f -perm -u+x)
      ;;
    crictl) unpack "$1" && place kubernetes "$UNPACKED/crictl" "$BIN/crictl" ;;
    *) place kubernetes "$UPLOADS/$1" "$BIN/$1" ;;
  esac && rm -rf "$UNPACKED"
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
  for index in "${!names[@]}"; do
    mark "${names[index]}" "${versions[index]}" && rm -f "$UPLOADS/${names[index]}" || return
  done
}
