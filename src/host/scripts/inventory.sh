# shellcheck shell=bash disable=SC2154
# Notes on the host what a wipe must spare, and what it may take outside Kubernetes's folders.

# list_entries KIND FOLDER ALL [PREFIX]. Without ALL, it lists only the names that a wipe would take there.
# `FOLDER/` says that only the folder itself was there, and `FOLDER/.` that it was a mount point.
list_entries() {
  local entry name
  for entry in "$2"/*; do
    name=${4-}${entry##*/}
    if is_subfolder "$1" "$name" "$entry"; then
      if [ -L "$entry" ]; then
        printf '%s\0' "$entry"
        list_entries "$1" "$(realpath -- "$entry")" '' "$name/"
      else
        printf '%s\0' "$entry/${mounted[$entry]:+.}"
        list_entries "$1" "$entry" "$3" "$name/"
      fi
    elif [ "$name" != lost+found ] && { [ -n "$3" ] || is_own "$1" "$name" "$entry"; }; then
      printf '%s\0' "$entry"
    fi
  done
}

# Prints the list too. Given: kinds and paths, of the folders that the host is going to use beside the standard ones.
take_inventory() {
  local folder index
  for index in "${!paths[@]}"; do check_folder "${kinds[index]}" "${paths[index]}"; done
  read_mounts
  mkdir -p "${INVENTORY%/*}" && rm -f "$COPIED" || return
  {
    for folder in "${!STANDARD_FOLDERS[@]}"; do list_entries "${STANDARD_FOLDERS[$folder]}" "$(realpath -m "$folder")" all; done
    for index in "${!paths[@]}"; do list_entries "${kinds[index]}" "$(realpath -m -- "${paths[index]}")" ''; done
    home_kubeconfigs
  } | sort -zu > "$INVENTORY.draft" && sync "$INVENTORY.draft" && mv -f "$INVENTORY.draft" "$INVENTORY" && cat "$INVENTORY"
}

# Runs before the files are copied, so that every copy is listed even after a crash. Given: paths.
note_copies() {
  local path
  for path in "${paths[@]}"; do [ -e "$path" ] || [ -L "$path" ] || echo "$path" >> "$COPIED" || return; done
}
