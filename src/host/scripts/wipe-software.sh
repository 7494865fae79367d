# shellcheck shell=bash disable=SC2154
# Runs a cluster image's clean hooks. They delete whole folders, regardless of mounts and owners, so spared files are
# copied aside while they run. Given: recorded_uninstall.
readonly SET_ASIDE=/var/lib/muster/spared

uninstall_software() {
  local status=0
  [ -e "$IMAGES/uninstall" ] || [ -n "$recorded_uninstall" ] || return 0
  # An earlier try may have been cut short while the hooks ran.
  put_spared_back && set_spared_aside || fail "What was there before the join could not be copied to $SET_ASIDE."
  if [ -e "$IMAGES/uninstall" ]; then bash "$IMAGES/uninstall"; else bash <(printf '%s' "$recorded_uninstall"); fi || status=$?
  put_spared_back || fail "What was there before the join could not be put back from $SET_ASIDE."
  return "$status"
}

# Only the host's own list is used: a path from the record could name a whole disk.
inventory_paths() { [ ! -e "$INVENTORY" ] || cat "$INVENTORY"; }

set_spared_aside() {
  local path
  rm -rf --one-file-system "$SET_ASIDE.draft" && mkdir -p "${SET_ASIDE%/*}" && mkdir -m 700 "$SET_ASIDE.draft" || return
  while IFS= read -r -d '' path; do
    [[ $path != */ ]] || continue
    path=${path%/.}
    [ -z "${mounted[$path]-}${above_mount[$path]-}" ] ||
      fail "The image's clean hooks could delete what is mounted at or under $path. Unmount it."
    [[ ! -e $path && ! -L $path ]] || cp -a --reflink=auto --parents -- "$path" "$SET_ASIDE.draft" || return
  done < <(inventory_paths)
  mv "$SET_ASIDE.draft" "$SET_ASIDE"
}

put_spared_back() {
  local path parent
  [ -d "$SET_ASIDE" ] || return 0
  while IFS= read -r -d '' path; do
    [[ $path != */ && $path != */. && (-e $SET_ASIDE$path || -L $SET_ASIDE$path) ]] || continue
    parent=${path%/*}
    [ -d "$parent" ] || { mkdir -p -- "$parent" && chmod --reference "$SET_ASIDE$parent" "$parent"; } || return
    cp -a --update -- "$SET_ASIDE$path" "$parent/" || return
  done < <(inventory_paths)
  rm -rf --one-file-system "$SET_ASIDE"
}

# Docker and nerdctl keep their containers and images in namespaces of their own.
runtime_has_other_users() {
  local namespace
  [ -e "$MARKS/containerd" ] || return 1
  for namespace in $(timeout 10 ctr namespaces list --quiet 2> /dev/null | grep -vx k8s.io); do
    [ -z "$(ctr -n "$namespace" containers list -q && ctr -n "$namespace" images list -q)" ] || return 0
  done
  return 1
}

# Takes back what muster itself installed and set up.
undo_setup() {
  if runtime_has_other_users; then
    echo 'Kept: containerd and its other containers or images'
    undo_all 'runtime folder'
  else
    undo_all
  fi
}
