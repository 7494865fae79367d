# shellcheck shell=bash disable=SC2154
# Reads a host's files, and changes nothing.

# Prints three fields for each entry, each ended by a NUL: `type mode size sum`, the path, and a link's target or a small
# file's content in base64. Given: folder, left_out (paths in it), small_bytes.
list_folder() {
  local path type mode size sum content pruned=()
  [ -d "$folder" ] || return 0
  cd "$folder" || return
  for path in "${left_out[@]}"; do pruned+=(-path "./$path" -prune -o); done
  while read -r -d '' type mode size && IFS= read -r -d '' path && IFS= read -r -d '' content; do
    sum=
    [ "$type" != f ] || sum=$(sha256sum < "./$path") || return
    [[ $type != f || $size -gt $small_bytes ]] || content=$(base64 -w0 < "./$path") || return
    printf '%s\0' "$type $mode $size ${sum%% *}" "$path" "$content"
  done < <(find . -mindepth 1 "${pruned[@]}" \( -type f -o -type d -o -type l \) -printf '%y %m %s\0%P\0%l\0')
}

# Given: path, chunk_bytes, index.
read_chunk() (
  set -o pipefail
  dd if="$path" bs="$chunk_bytes" skip="$index" count=1 iflag=fullblock status=none | base64 -w0
)
