# shellcheck shell=bash disable=SC2154
# Keeps a copy of each file that a change replaces, until the change is committed or rolled back. A rollback needs
# neither the API nor kubeadm. Given: change, which names the copy.
readonly ROLLBACK=/var/lib/muster/rollback
readonly ROLLBACK_UNIT=muster-rollback

# The timer may fire at any moment. The lock lasts until the script ends.
lock_changes() { exec 9> /run/muster-rollback.lock && flock 9; }

# A copy from an uncommitted change is the last version known to work, so it is not overwritten.
save_files() {
  local file copy
  for file in "$@"; do
    copy=$ROLLBACK/$change/files$file
    [ -e "$copy" ] || [ ! -e "$file" ] || (umask 077 && mkdir -p "${copy%/*}" && copy_file "$file" "$copy") || return
  done
}

# The temporary name starts with a dot, so the kubelet ignores it.
copy_file() {
  local draft="${2%/*}/.${2##*/}.draft"
  cp --preserve=mode,ownership "$1" "$draft" && sync "$draft" && mv -f "$draft" "$2"
}

has_changed() { [ "$(sha256sum < "$ROLLBACK/$change/files$1")" != "$(sha256sum 2> /dev/null < "$1")" ]; }

# Rolls back after that many seconds, in case muster has been killed or has lost this host by then.
schedule_rollback() {
  local undo=$ROLLBACK/$change/undo
  systemctl stop "$ROLLBACK_UNIT".{timer,service} 2> /dev/null
  { declare -p PATH MANIFESTS PARTS ROLLBACK ROLLBACK_UNIT VIP VIP_UNIT change && declare -f; } > "$undo" &&
    echo 'shopt -s nullglob; lock_changes && roll_back' >> "$undo" &&
    systemd-run --quiet --collect --unit "$ROLLBACK_UNIT" --on-active "$1" --timer-property AccuracySec=1s "$BASH" "$undo"
}

drop_copy() {
  [ "$change" != configuration ] || systemctl stop "$ROLLBACK_UNIT.timer" 2> /dev/null
  # One rename, so that half a copy is never restored.
  rm -rf "$ROLLBACK/.dropped" && mv "$ROLLBACK/$change" "$ROLLBACK/.dropped" && rm -rf "$ROLLBACK/.dropped"
}

commit() {
  [ -d "$ROLLBACK/$change" ] || fail 'The host has rolled the change back by itself, because it was not confirmed in time.'
  drop_copy
}

roll_back() {
  local file part files=() parts=()
  [ -d "$ROLLBACK/$change" ] || return 0
  # A host that has been reset since must stay so.
  [ -e /etc/kubernetes/kubelet.conf ] || { drop_copy; return; }
  while IFS= read -r -d '' file; do
    ! has_changed "$file" || files+=("$file")
  done < <(find "$ROLLBACK/$change/files" -type f ! -name '.*.draft' -printf '/%P\0')
  # If no file was replaced, nothing needs a restart.
  ((${#files[@]} > 0)) || { systemctl start kubelet && drop_copy; return; }

  for part in "${PARTS[@]}"; do
    [[ $change = configuration && ${files[*]} != *"$MANIFESTS/$part.yaml"* ]] || parts+=("$part")
  done
  [ "$change" != kubelet ] || set_aside kubelet
  for file in "${files[@]}"; do copy_file "$ROLLBACK/$change/files$file" "$file" || return; done
  restart_parts "${parts[@]}" && drop_copy
}

path_of() { readlink -f "$(command -v "$1")"; }
version_of() { if [ "$1" = kubeadm ]; then kubeadm version -o short; else kubelet --version | cut -d' ' -f2; fi; }

# A package manager would not install the new version a second time, so the next attempt takes it from here.
set_aside() { ! has_changed "$(path_of "$1")" || copy_file "$(path_of "$1")" "$ROLLBACK/$1-$(version_of "$1")"; }

# First rolls back an uncommitted configuration, whose timer would otherwise fire in the middle of this change.
begin_change() { lock_changes && change=configuration roll_back; }
