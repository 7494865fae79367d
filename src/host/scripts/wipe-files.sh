# shellcheck shell=bash disable=SC2154
# Deleting that never crosses a mount point. `rm --one-file-system` would not do: a bind mount is the same file system.

# Deepest first, each ended by a NUL.
mounts_under() {
  local point
  while read -r _ _ _ _ point _; do
    # mountinfo writes a space as \040, and %b reads up to three digits after \0.
    printf -v point %b "${point//\\/\\0}"
    [[ $point != "$1"/* ]] || printf '%s\0' "$point"
  done < /proc/self/mountinfo | sort -rz
}

# unmount_under FOLDER OPTION…
unmount_under() {
  local point
  while IFS= read -r -d '' point; do
    # Without --no-canonicalize, a dead NFS server would hold umount up.
    timeout 15 umount --no-canonicalize "${@:2}" "$point"
  done < <(mounts_under "$1")
}

# entries_of FOLDER fills `entries`. The folder may be a disk of its own, whose lost+found is not ours.
entries_of() {
  local entry
  entries=()
  for entry in "$1"/{*,.[!.]*,..?*}; do [ "${entry##*/}" = lost+found ] || entries+=("$entry"); done
}

empty_folder() {
  local entry point spared entries mounts
  entries_of "$1"
  mapfile -d '' mounts < <(mounts_under "$1")
  for entry in "${entries[@]}"; do
    spared=
    for point in "${mounts[@]}"; do
      [[ $point != "$entry"/* ]] || spared=${spared:-beneath}
      [ "$point" != "$entry" ] || spared=whole
    done
    case $spared in
      '') rm -rf --one-file-system -- "$entry" ;;
      beneath) empty_folder "$entry" ;;
    esac
  done
}

# A kubeconfig that also serves another cluster is somebody's own.
our_kubeconfigs() {
  local file authority authorities
  for file in {"$HOME",/home/*}/.kube/config; do
    if [ -L "$file" ]; then
      [[ $(readlink "$file") != /etc/kubernetes/* ]] || echo "$file"
    elif [ -f "$file" ]; then
      authorities=$(awk '$1 == "certificate-authority-data:" { print $2 }' "$file" | while read -r authority; do
        base64 -d <<< "$authority" 2> /dev/null | fingerprint
      done | sort -u)
      if [ -n "$authorities" ]; then [ "$authorities" = "$ca" ]; else grep -qF "$endpoint_name" "$file"; fi && echo "$file"
    fi
  done
}

our_cni_configs() {
  local file
  for file in /etc/cni/net.d/*; do [[ $file == *podman* || $file == *nerdctl* ]] || echo "$file"; done
}
