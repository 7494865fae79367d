# shellcheck shell=bash
# Lets a removal leave the host as it was found. Before each change, a script saves the commands that take it back. They
# are kept on the host, so any later release can run them, whatever the Clusterfile says by then. Each change belongs to
# a PART, such as `runtime` or `registries`, which can be taken back by itself.
readonly UNDO=/var/lib/muster/undo

# In an entry's name, each of these in its key becomes a %.
readonly UNSAFE='[^a-zA-Z0-9_.:-]'

# has_undo PART KEY
has_undo() { compgen -G "$UNDO/[0-9]*.$1.${2//$UNSAFE/%}" > /dev/null; }

# on_undo PART KEY SCRIPT. Only the first script for a key is kept, because only that one knows the host as it was found.
on_undo() {
  local entries=(0 "$UNDO"/[0-9]*) last saved
  ! has_undo "$1" "$2" || return 0
  last=${entries[-1]##*/}
  printf -v saved '%s/%05d.%s.%s' "$UNDO" $((10#${last%%.*} + 1)) "$1" "${2//$UNSAFE/%}"
  put "$saved" "$3"$'\n' && sync "$saved"
}

# own_folder PATH: if it is not there now, a removal deletes it and its parents, as far as they hold no file.
own_folder() {
  [ -n "$1" ] && [ ! -e "$1" ] || return 0
  own_folder "${1%/*}" && on_undo folder "$1" "$(printf '[ ! -d %q ] || find %q -xdev -depth -type d -empty -delete' "$1" "$1")"
}

# own_tree PART PATH: if it is not there now, a removal deletes it with all that is in it.
own_tree() {
  [ ! -e "$2" ] || return 0
  own_folder "${2%/*}" && on_undo "$1" "$2" "$(printf 'rm -rf --one-file-system -- %q' "$2")"
}

# own_file PART PATH comes before the file is written. A removal deletes it, or puts back the one that was there.
own_file() {
  local copy=$UNDO/files$2
  ! has_undo "$1" "$2" || return 0
  if [ -e "$2" ] || [ -L "$2" ]; then
    (umask 077 && mkdir -p "${copy%/*}") && cp -aT -- "$2" "$copy" &&
      on_undo "$1" "$2" "$(printf '[[ ! -e %q && ! -L %q ]] || mv -fT -- %q %q' "$copy" "$copy" "$copy" "$2")"
  else
    own_folder "${2%/*}" && on_undo "$1" "$2" "$(printf 'rm -f -- %q' "$2")"
  fi
}

# write_file PART PATH TEXT
write_file() { own_file "$1" "$2" && put "$2" "$3" && sync "$2"; }

# mark PART VALUE [FILE…] says what a part has been set up as. The facts report it for as long as the files are unchanged.
mark() {
  local sums=
  (($# == 2)) || sums=$(sha256sum -- "${@:3}") || return
  put "$MARKS/$1" "$2"$'\n'"$sums" && sync "$MARKS/$1"
}

# undo_entries GLOB [KEPT_PARTS] runs the saved scripts, the newest first. One that fails stays for the next try.
undo_entries() {
  # shellcheck disable=SC2206
  local entries=("$UNDO"/[0-9]*.$1) index entry
  for ((index = ${#entries[@]} - 1; index >= 0; index--)); do
    entry=${entries[index]##*/} entry=${entry#*.}
    [[ " ${2-} " == *" ${entry%%.*} "* ]] || bash "${entries[index]}" || fail "This could not be taken back: ${entry//%//}"
    rm -f "${entries[index]}"
  done
}

undo_part() { rm -f "$MARKS/$1" && undo_entries "$1.*"; }

# undo_all [KEPT_PARTS]
undo_all() {
  rm -rf "$MARKS" "$NAMES" "$UPLOADS" "$NEW_PROGRAMS"
  [ -d "$UNDO" ] || return 0
  local entries=("$UNDO"/[0-9]*) folders=("$UNDO"/[0-9]*.folder.*)
  undo_entries '*' "${1-}" && rm -rf "$UNDO" || return
  ((${#entries[@]} == ${#folders[@]})) || systemctl daemon-reload
}
