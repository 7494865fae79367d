# shellcheck shell=bash disable=SC2154
# The Clusterfile's `files`. $FILES/list has a line for each that this host has been given: its path, and what it
# restarts. $FILES/originals has the files that they replaced. Needs rollback.sh and undo.sh.

# Within a change, each file is first saved for the rollback.
will_write() { [ -z "${change-}" ] || save_or_note_absent "$@"; }

# write_private PATH MODE OWNER reads standard input. The content is never readable by more than MODE allows.
write_private() {
  local draft="${1%/*}/.${1##*/}.draft"
  will_write "$1" && (umask 022 && mkdir -p "${1%/*}/") && rm -f "$draft" || return
  (umask 077 && cat > "$draft") && chown "$3" "$draft" && chmod "$2" "$draft" && sync "$draft" && mv -fT "$draft" "$1" && return
  rm -f "$draft"
  return 1
}

is_listed() { [ -e "$FILES/list" ] && awk -v path="$1" '$1 == path { found = 1 } END { exit !found }' "$FILES/list"; }

# set_listing PATH [LINE]
set_listing() {
  local others=
  [ ! -e "$FILES/list" ] || others=$(awk -v path="$1" '$1 != path' "$FILES/list") || return
  printf '%s\n' "$others" "${2-}" | sed '/^$/d' | write_private "$FILES/list" 600 0:0
}

# The original is saved before the path is listed, and the path is listed before it is written, so a kill loses neither.
# place_file PATH BASE64 MODE OWNER RESTART
place_file() {
  local original=$FILES/originals$1
  [[ ! -L $1 && (! -e $1 || -f $1) ]] || fail "$1 is a link or a folder, and muster replaces only a plain file."
  if ! is_listed "$1"; then
    (umask 022 && mkdir -p "${FILES%/*}") && (umask 077 && mkdir -p "${original%/*}") && own_folder "${1%/*}" || return
    will_write "$original" && rm -f "$original" || return
    [ ! -e "$1" ] || copy_file "$1" "$original" || return
  fi
  set_listing "$1" "$1 $5" && base64 -d <<< "$2" | write_private "$1" "$3" "$4"
}

take_file_away() {
  local original=$FILES/originals$1
  is_listed "$1" || return 0
  will_write "$1" "$original" || return
  if [ -e "$original" ]; then mkdir -p "${1%/*}/" && copy_file "$original" "$1"; else rm -f "$1"; fi &&
    set_listing "$1" && rm -f "$original"
}

# Given: removed, and for each file to write paths, contents, modes, owners and listed_restarts.
update_files() {
  local index path
  for path in "${removed[@]}"; do take_file_away "$path" || return; done
  for index in "${!paths[@]}"; do
    place_file "${paths[index]}" "${contents[index]}" "${modes[index]}" "${owners[index]}" "${listed_restarts[index]}" || return
  done
}

# For a wipe. The units that read the files are restarted if they run.
take_all_files_away() {
  local path restart names=() unit
  [ ! -s "$FILES/list" ] || while read -r path restart; do
    take_file_away "$path" || fail "$path could not be taken away."
    # shellcheck disable=SC2206
    names+=(${restart//,/ })
  done <<< "$(< "$FILES/list")"
  for unit in $(units_among "${names[@]}"); do
    ! systemctl --quiet is-active "$unit" || (may_be_gone=yes restart_units "$unit") || true
  done
  rm -rf "$FILES"
}

# kubeadm reads one folder of patches, so the group's kubelet settings are put beside copies of the user's own.
# Given: patches_dir, own_patches, kubelet_patch.
gather_patches() {
  local file
  rm -rf "$patches_dir" && (umask 022 && mkdir -p "${patches_dir%/*}") && mkdir -m 700 "$patches_dir" || return
  [ -z "$own_patches" ] || [ -d "$own_patches" ] || fail "kubeadm's patches folder $own_patches is missing."
  [ -z "$own_patches" ] || for file in "$own_patches"/*.{json,yaml}; do cp -L "$file" "$patches_dir/" || return; done
  # Patches apply in the order of their names.
  printf '%s\n' "$kubelet_patch" > "$patches_dir/kubeletconfigurationzz-muster+merge.json"
}

# write_or_delete PATH TEXT, for muster's own files.
write_or_delete() {
  if [ -n "$2" ]; then write_private "$1" 600 0:0 <<< "$2"; else will_write "$1" && rm -f "$1"; fi
}
