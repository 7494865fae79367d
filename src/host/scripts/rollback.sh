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

# The same, for a file that may be new. The rollback then deletes it.
save_or_note_absent() {
  local file absent=$ROLLBACK/$change/absent
  for file in "$@"; do
    ! grep -qsxF -- "$file" "$absent" || continue
    if [[ -e $file || -e $ROLLBACK/$change/files$file ]]; then save_files "$file"; else echo "$file" >> "$absent"; fi || return
  done
}

# note_restarts NAME… adds to the parts and units that this change restarts, as its rollback will too.
note_restarts() { printf '%s\n' "$@" >> "$ROLLBACK/$change/restarts"; }
noted_restarts() { sort -u "$ROLLBACK/$change/restarts" 2> /dev/null; }

units_among() {
  local name
  for name in "$@"; do [[ " kubelet ${PARTS[*]} " == *" $name "* ]] || echo "$name"; done | sort -u
}

# restart_units NAME… leaves the parts among them to restart_parts. With may_be_gone, one that has no file is stopped.
restart_units() {
  local unit
  (($# == 0)) || systemctl daemon-reload || return
  for unit in $(units_among "$@"); do
    systemctl reset-failed "$unit" 2> /dev/null
    if [[ -n ${may_be_gone-} && $(systemctl show --property LoadState "$unit") == *=not-found ]]; then
      systemctl stop "$unit" 2> /dev/null || true
    else
      systemctl --quiet restart "$unit" || fail "$unit did not start. For its log, run there: journalctl --unit $unit"
    fi
  done
}

failed_units() {
  local unit
  for unit in $(units_among "$@"); do
    ! systemctl show --property ActiveState,SubState,NRestarts "$unit" | grep -qE '=(failed|auto-restart|[1-9])' || echo "$unit"
  done
}

# The temporary name starts with a dot, so the kubelet ignores it.
copy_file() {
  local draft="${2%/*}/.${2##*/}.draft"
  cp --preserve=mode,ownership "$1" "$draft" && sync "$draft" && mv -f "$draft" "$2"
}

describe_file() { sha256sum < "$1" && stat -Lc '%a %u %g' "$1"; } 2> /dev/null
has_changed() { [ "$(describe_file "$ROLLBACK/$change/files$1")" != "$(describe_file "$1")" ]; }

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
  local file part unit files=() added=() parts=() restarts
  [ -d "$ROLLBACK/$change" ] || return 0
  # A host that has been reset since must stay so.
  [ -e /etc/kubernetes/kubelet.conf ] || { drop_copy; return; }
  while IFS= read -r -d '' file; do
    ! has_changed "$file" || files+=("$file")
  done < <(find "$ROLLBACK/$change/files" -type f ! -name '.*.draft' -printf '/%P\0')
  [ ! -e "$ROLLBACK/$change/absent" ] || while read -r file; do
    [ ! -e "$file" ] || added+=("$file")
  done < "$ROLLBACK/$change/absent"
  # If no file was replaced, nothing needs a restart.
  ((${#files[@]} + ${#added[@]} > 0)) || { systemctl start kubelet && drop_copy; return; }

  mapfile -t restarts < <(noted_restarts)
  for part in "${PARTS[@]}"; do
    [[ $change = configuration && ${files[*]} != *"$MANIFESTS/$part.yaml"* && " ${restarts[*]} " != *" $part "* ]] || parts+=("$part")
  done
  [ "$change" != kubelet ] || set_aside kubelet
  for file in "${files[@]}"; do copy_file "$ROLLBACK/$change/files$file" "$file" || return; done
  rm -f -- "${added[@]}" || return
  ((${#restarts[@]} == 0)) || systemctl daemon-reload
  # A unit that was broken before must not keep the rest from coming back.
  for unit in $(units_among "${restarts[@]}"); do (may_be_gone=yes restart_units "$unit") || true; done
  restart_parts "${parts[@]}" && drop_copy
}

path_of() { readlink -f "$(command -v "$1")"; }
version_of() { if [ "$1" = kubeadm ]; then kubeadm version -o short; else kubelet --version | cut -d' ' -f2; fi; }

# A package manager would not install the new version a second time, so the next attempt takes it from here.
set_aside() { ! has_changed "$(path_of "$1")" || copy_file "$(path_of "$1")" "$ROLLBACK/$1-$(version_of "$1")"; }

# First rolls back an uncommitted configuration, whose timer would otherwise fire in the middle of this change.
begin_change() { lock_changes && change=configuration roll_back; }
