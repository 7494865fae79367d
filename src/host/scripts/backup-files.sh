# shellcheck shell=bash disable=SC2154
# Files that a master needs and kubeadm cannot make again. Given: paths.

# Prints `base64 path` for each.
read_files() {
  local path content
  for path in "${paths[@]}"; do
    content=$(base64 -w0 "$path") || fail "$path cannot be read."
    echo "$content $path"
  done
}

# place_files ROOT writes the files that are missing under ROOT. Given also: contents.
place_files() {
  local index file
  for index in "${!paths[@]}"; do
    file=$1${paths[index]}
    [ -s "$file" ] || base64 -d <<< "${contents[index]}" | install -D -m 600 /dev/stdin "$file" || return
  done
}
