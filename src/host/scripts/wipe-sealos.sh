# shellcheck shell=bash disable=SC2154
# sealos copies its state to every master: the CA's key, an admin kubeconfig and every host's password. Given: ca.

# Deletes this cluster's state, which is known by its CA, and names any other's.
wipe_sealos_state() {
  local folder
  local -A seen=()
  for folder in {"$HOME",/root,/home/*}/.sealos/*; do
    [[ -z ${seen[$folder]-} && (-e $folder/pki || -e $folder/Clusterfile) ]] || continue
    seen[$folder]=1
    if is_our_sealos_state "$folder"; then
      # The certificate goes last, so that a wipe that is cut short still knows the folder.
      find "$folder" -xdev ! -type d ! -path '*/pki/ca.crt' -delete && rm -rf --one-file-system "$folder" ||
        fail "$folder could not be deleted."
      rmdir "${folder%/*}" 2> /dev/null || true
    else
      printf 'Kept: %q\n' "$folder"
    fi
  done
}

is_our_sealos_state() {
  [[ -n $ca && ! -L $1 && -f $1/pki/ca.crt ]] && [ "$(fingerprint < "$1/pki/ca.crt")" = "$ca" ] &&
    ! mountpoint -q "$1" && [ -z "$(mounts_under "$(realpath "$1")" | tr -d '\0')" ]
}
