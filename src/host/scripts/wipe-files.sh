# shellcheck shell=bash disable=SC2154
# Chooses the files that are the cluster's, and deletes them without ever crossing a mount point. `rm --one-file-system`
# alone would not do: a bind mount is the same file system. Given: folders, shared_kinds, shared_paths, files, spared.

check_scope() {
  local folder index
  for folder in "${folders[@]}"; do
    [[ $folder == /* && -n ${STANDARD_FOLDERS[$folder]-} ]] || fail "$folder is not a folder that may be emptied."
  done
  for index in "${!shared_paths[@]}"; do check_folder "${shared_kinds[index]}" "${shared_paths[index]}"; done
}

# Fills `is_spared`, and `above_spared` with the folders that contain a spared path.
read_spared() {
  local path parent listed=()
  local -A real=()
  declare -gA is_spared=() above_spared=()
  [ ! -e "$INVENTORY" ] || mapfile -d '' listed < "$INVENTORY"
  # Podman and nerdctl keep their networks beside the cluster's.
  for path in "${listed[@]}" "${spared[@]}" {/etc/cni/net.d,/var/lib/cni/networks}/*{podman,nerdctl}*; do
    [[ $path == /?*/* ]] || continue
    parent=${path%/*}
    [ -n "${real[$parent]-}" ] || real[$parent]=$(realpath -m -- "$parent")
    is_spared[$path]=1
    path=${real[$parent]}/${path##*/}
    is_spared[$path]=1
    while path=${path%/*} && [ -n "$path" ]; do above_spared[$path]=1; done
  done
}

# kubeadm overwrites what an earlier cluster left, and the file then holds this cluster's secrets.
is_rewritten() { [[ -e $INVENTORY && -f $1 && $1 -nt $INVENTORY ]]; }

# Fills `chosen` (what to delete), `in_the_way` (mount points that prevent a deletion), `volumes` (those of them that
# are the kubelet's), `subfolders`, and `unknown` (what is kept because it may not be the cluster's).
choose_files() {
  local folder kind all index file real
  chosen=() in_the_way=() volumes=() subfolders=() unknown=()
  read_mounts
  ((${#folders[@]} == 0)) || mapfile -d '' real < <(realpath -zm -- "${folders[@]}")
  for index in "${!folders[@]}"; do
    # Without the list of what was there before, only a known name shows that a file is the cluster's.
    [ -e "$INVENTORY" ] && all=all || all=
    choose_entries "${STANDARD_FOLDERS[${folders[index]}]}" "${real[index]}" "$all"
  done
  for index in "${!shared_paths[@]}"; do
    kind=${shared_kinds[index]} folder=${shared_paths[index]}
    # Other programs have a `plugins` too, so the folder must show that a kubelet has run in it.
    [[ $kind != kubelet || $folder == /var/lib/kubelet || -d $folder/plugins_registry ]] || continue
    choose_entries "$kind" "$(realpath -m -- "$folder")" ''
  done
  for file in "${files[@]}"; do [ ! -f "$file" ] || ! grep -qsxF -- "$file" "$COPIED" || chosen+=("$file"); done
}

# choose_entries KIND FOLDER ALL [PREFIX]. Without ALL, it chooses only known names.
choose_entries() {
  local kind=$1 entry name
  for entry in "$2"/*; do
    name=${4-}${entry##*/}
    if is_subfolder "$kind" "$name" "$entry"; then
      choose_subfolder "$kind" "$entry" "$3" "$name/"
    elif [ -n "${is_spared[$entry]-}" ]; then
      [ "$kind" = cni ] || ! is_own "$kind" "$name" "$entry" || ! is_rewritten "$entry" || choose_tree "$kind" "$entry"
    elif [ "${entry##*/}" = lost+found ]; then
      continue
    elif [ -n "$3" ] || is_own "$kind" "$name" "$entry" || is_images_policy "$entry"; then
      choose_tree "$kind" "$entry"
    elif [[ $kind == kubeadm || $kind == cni ]]; then
      unknown+=("$entry")
    fi
  done
}

# choose_subfolder KIND FOLDER ALL PREFIX
choose_subfolder() {
  if [ -L "$2" ]; then
    choose_entries "$1" "$(realpath -- "$2")" '' "$4"
    [ -z "$3" ] || [ -n "${is_spared[$2]-}" ] || chosen+=("$2")
  elif [ -n "${mounted[$2]-}" ] && [ -z "${is_spared[$2/.]-}" ]; then
    choose_tree "$1" "$2"
  elif [ -z "${is_spared[$2]-}" ]; then
    choose_entries "$@"
    [ -n "${above_spared[$2]-}" ] || subfolders+=("$2")
  fi
}

# choose_tree KIND PATH
choose_tree() {
  local entry
  if [ -n "${mounted[$2]-}" ]; then
    in_the_way+=("$2")
    [ "$1" != kubelet ] || volumes+=("$2")
  elif [ -n "${above_mount[$2]-}${above_spared[$2]-}" ]; then
    for entry in "$2"/*; do [ -n "${is_spared[$entry]-}" ] || choose_tree "$1" "$entry"; done
  else
    chosen+=("$2")
  fi
}

# sealos and muster both copy it from the cluster image to a master.
is_images_policy() {
  local policy
  [ "$1" -ef /etc/kubernetes/audit-policy.yml ] || return
  for policy in /var/lib/sealos/data/*/rootfs/statics/audit-policy.yml; do [ "$(< "$policy")" != "$(< "$1")" ] || return 0; done
  return 1
}

# unmount_under FOLDER OPTION…
unmount_under() {
  local point
  while IFS= read -r -d '' point; do unmount "$point" "${@:2}"; done < <(mounts_under "$1")
}

# Without --no-canonicalize, a dead NFS server would hold umount up.
unmount() { timeout 15 umount --no-canonicalize "${@:2}" "$1"; }

# Any program that looks at a volume, such as the runtime or a monitor, makes it busy for a moment.
unmount_volumes() {
  local errors
  within 5 unmounts_without_errors || echo "$errors" >&2
}

unmounts_without_errors() {
  errors=$(unmount_each_volume 2>&1)
  [ -z "$errors" ]
}

unmount_each_volume() {
  local point parent
  local -A is_volume=()
  choose_files
  for point in "${volumes[@]}"; do is_volume[$point]=1; done
  while IFS= read -r -d '' point; do
    parent=$point
    while [ -n "$parent" ] && [ -z "${is_volume[$parent]-}" ]; do parent=${parent%/*}; done
    [ -z "$parent" ] || unmount "$point" --force
  done < <(mounts_under '')
}

delete_files() {
  choose_files
  ((${#chosen[@]} == 0)) || printf '%s\0' "${chosen[@]}" | xargs -0 rm -rf --one-file-system --
}

# Prints the processes that have a path, or anything in it, open or as their working folder.
pids_using() {
  find /proc/[0-9]*/{cwd,fd} -maxdepth 1 -type l -printf '%p %l/\n' 2> /dev/null | grep -F -- " $1/" | cut -d/ -f3 | sort -nu
}

describe_process() { echo "process $1 ($(cat "/proc/$1/comm" 2> /dev/null))"; }

file_leftovers() {
  local point pid
  choose_files
  for point in "${in_the_way[@]}"; do
    echo "$point is still mounted, and its data was spared"
    for pid in $(pids_using "$point"); do echo "$(describe_process "$pid") uses it"; done
  done
  ((${#chosen[@]} == 0)) || printf '%s\n' "${chosen[@]:0:5}"
}

# Runs last, because a second attempt recognises a kubelet's folder by its subfolders.
delete_subfolders() {
  choose_files
  ((${#subfolders[@]} == 0)) || rmdir --ignore-fail-on-non-empty -- "${subfolders[@]}"
}
