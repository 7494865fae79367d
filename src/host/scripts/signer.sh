# shellcheck shell=bash

# The controller manager does not start with more than one CA to sign with. While ca.crt has two, it is given the first.
choose_signer() {
  local manifest=/etc/kubernetes/manifests/kube-controller-manager.yaml flag=--cluster-signing-cert-file
  local from=$CA_FOLDER/signer.crt to=$PKI/ca.crt text
  [ -e "$manifest" ] || return 0
  if (($(grep -c 'BEGIN CERTIFICATE' "$PKI/ca.crt") > 1)); then
    put "$from" "$(first_pem < "$to")" || return
    to=$from from=$PKI/ca.crt
  fi
  text=$(< "$manifest")
  [[ $text != *"$flag=$from"* ]] || (umask 077 && printf '%s\n' "${text/"$flag=$from"/$flag=$to}" | replace_file "$manifest")
}

first_pem() { sed '/^-----END/q'; }

# replace_file PATH writes standard input to a file atomically, and keeps its mode and owner.
replace_file() {
  local draft="${1%/*}/.${1##*/}.draft"
  cp --preserve=mode,ownership "$1" "$draft" && cat > "$draft" && sync "$draft" && mv -f "$draft" "$1"
}
