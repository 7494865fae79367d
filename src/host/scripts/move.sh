# shellcheck shell=bash disable=SC2154
# Jobs for a host whose node address has changed. None needs the API. Given: address, the new one.
readonly DETOURS=/run/muster-detours

# Given also: etcd_dir. The control plane stays down until `move_host`.
copy_etcd_data() {
  local copy=$etcd_dir/before-move
  [ ! -d "$copy" ] || return 0
  end_control_plane && rm -rf "$copy.draft" && cp -a --reflink=auto "$etcd_dir/member" "$copy.draft" &&
    sync -f "$copy.draft" && mv "$copy.draft" "$copy" && return
  rm -rf "$copy.draft"
  systemctl start kubelet
  fail "etcd's data could not be copied to $copy."
}

# replace_address OLD FILE… edits the text, because writing the files anew would lose what was changed by hand.
replace_address() {
  local file edge='[^0-9.]'
  [[ $1 != *:* ]] || edge='[^0-9a-fA-F:]'
  for file in "${@:2}"; do
    [ -f "$file" ] && grep -qF "$1" "$file" || continue
    sed -i -E --follow-symlinks ":again; s/(^|$edge)${1//./\\.}($edge|\$)/\1$address\2/; t again" "$file" && sync "$file" || return
  done
}

# Given also: former, the addresses that it has had; node; certificates; and own_name, the API's name if it leads here.
move_host() {
  local old part flags=/var/lib/kubelet/kubeadm-flags.env manifests=("$LVSCARE_MANIFEST")
  for part in "${PARTS[@]}"; do manifests+=("$MANIFESTS/$part.yaml"); done
  begin_change || return
  ((${#certificates[@]} == 0)) || reissue "${certificates[@]}" || return
  systemctl stop kubelet || return
  for old in "${former[@]}"; do
    replace_address "$old" "${manifests[@]}" /etc/kubernetes/*.conf "$KUBELET_CONFIG" "$flags" \
      /etc/{default,sysconfig}/kubelet /etc/systemd/system/kubelet.service.d/*.conf || return
    # A Node that is named after its address keeps its name.
    [ "$old" != "$node" ] || sed -i "s/--hostname-override=$address/--hostname-override=$node/" "$flags" || return
    [ "$(address_of lvscare.node.ip)" != "$old" ] || point_name lvscare.node.ip "$address" || return
  done
  [ -z "$own_name" ] || point_name "$own_name" "$address" || return
  systemctl daemon-reload && restart_parts "${PARTS[@]}" && mark address "$address"
}

# etcd dials its peers at the addresses in its own data, which only a quorum can change. Until there is one, this host
# sends what is meant for each address in `from` to the one in `to`.
open_detours() {
  local index rule device tables=iptables
  [[ $address != *:* ]] || tables=ip6tables
  has "$tables" || fail "$tables is needed to bring etcd's members together, and is not installed."
  close_detours
  device=$(ip -o address show to "$address" | awk '{ print $2; exit }')
  for index in "${!from[@]}"; do
    # The kernel chooses the source before it redirects, and a peer takes only a source that is in the certificate.
    if ! ip route get "${from[index]}" 2> /dev/null | grep -qF " src $address "; then
      detour ip route add delete "${from[index]}" dev "$device" src "$address" || return
    fi
    rule=(OUTPUT --table nat --protocol tcp --destination "${from[index]}" --dport 2380 --jump DNAT --to-destination "${to[index]}")
    detour "$tables" --wait --insert --delete "${rule[@]}" || return
  done
}

# detour PROGRAM WORD DO UNDO ARGUMENT… first notes how to take the change back. A reboot forgets both.
detour() { { printf '%q ' "$1" "$2" "$4" "${@:5}" && echo; } >> "$DETOURS" && "$1" "$2" "$3" "${@:5}"; }

close_detours() {
  [ ! -e "$DETOURS" ] || bash "$DETOURS" 2> /dev/null
  rm -f "$DETOURS"
}

# wake PART… cuts short the kubelet's backoff, of up to five minutes, for parts that exited while etcd had no quorum.
wake() {
  local part
  for part in "$@"; do
    [ ! -e "$MANIFESTS/$part.yaml" ] || within 30 is_running "$part" || { restart_parts "$part"; return; }
  done
}

# Given also: certificates, etcd_dir.
finish_move() { close_detours && reissue "${certificates[@]}" && rm -rf --one-file-system "$etcd_dir/before-move"; }
