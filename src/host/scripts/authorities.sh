# shellcheck shell=bash disable=SC2154
# Replaces the CAs and the service account key. Until that is over, a master keeps the old set and the new one in
# $CA_FOLDER, each under its fingerprint. Given: from and to, the fingerprints; ca_history; public and private, the files of a set.

readonly KUBECONFIGS=(/etc/kubernetes/{admin,super-admin,controller-manager,scheduler,kubelet}.conf)

# Prints the fingerprint of a new set. Given: config, which has kubeadm write to $CA_FOLDER/draft.
create_set() {
  local name
  # Only `all` makes a service account key from a configuration. Its other certificates are not used.
  rm -rf "$CA_FOLDER/draft" && with_config kubeadm init phase certs all >&2 || return
  name=$(fingerprint < "$CA_FOLDER/draft/ca.crt") && sync && mv "$CA_FOLDER/draft" "$CA_FOLDER/$name" && echo "$name"
}

# Given: contents, in base64, in the order of public and private.
receive_set() {
  local paths=("${public[@]}" "${private[@]}")
  [ ! -d "$CA_FOLDER/$to" ] || return 0
  rm -rf "$CA_FOLDER/draft" && place_files "$CA_FOLDER/draft/" && sync && mv "$CA_FOLDER/draft" "$CA_FOLDER/$to"
}

# Prints `base64 path` for each file, or nothing if this master lacks the set.
print_set() {
  local paths=("${public[@]}" "${private[@]}")
  ! cd "$CA_FOLDER/$to" 2> /dev/null || read_files
}

keep_current_set() {
  local name file
  name=$(fingerprint < "$PKI/ca.crt")
  [ ! -d "$CA_FOLDER/$name" ] || return 0
  rm -rf "$CA_FOLDER/draft"
  for file in "${public[@]}"; do first_pem < "$PKI/$file" | install -D -m 644 /dev/stdin "$CA_FOLDER/draft/$file" || return; done
  for file in "${private[@]}"; do install -D -m 600 "$PKI/$file" "$CA_FOLDER/draft/$file" || return; done
  sync && mv "$CA_FOLDER/draft" "$CA_FOLDER/$name"
}

# use_sets SIGNER [OTHER] signs with the first, and trusts both. Whatever reads one certificate of a file takes the first.
use_sets() {
  local file other=${2-}
  [ -d "$CA_FOLDER/$1" ] || fail "This master lacks the keys of the CA $1."
  [ -d "$CA_FOLDER/$other" ] || other=
  for file in "${public[@]}"; do
    awk 1 "$CA_FOLDER/$1/$file" ${other:+"$CA_FOLDER/$other/$file"} | replace_file "$PKI/$file" || return
  done
  for file in "${private[@]}"; do replace_file "$PKI/$file" < "$CA_FOLDER/$1/$file" || return; done
  choose_signer
}

# admin.conf may hold other clusters too, whose CAs stay.
update_kubeconfigs() {
  local file data trusted
  trusted=$(base64 -w0 "$PKI/ca.crt")
  for file in "${KUBECONFIGS[@]}"; do
    [ -e "$file" ] || continue
    for data in $(awk '$1 == "certificate-authority-data:" { print $2 }' "$file"); do
      is_in_history "$(base64 -d <<< "$data" | fingerprint)" || continue
      awk -v old="$data" -v new="$trusted" '$2 == old { sub(/[^ ]+$/, new) } 1' "$file" | replace_file "$file" || return
    done
  done
}

# sealos gives root a copy of admin.conf, which would stop working.
link_copied_kubeconfig() {
  local own=$HOME/.kube/config admin=/etc/kubernetes/admin.conf
  [[ -L $own || ! -f $own || ! -f $admin || $(< "$own") != "$(< "$admin")" ]] || ln -sf "$admin" "$own"
}

begin_stage() {
  begin_change && write_ca_history && link_copied_kubeconfig &&
    save_files "$PKI"/{,etcd/}*.{crt,key,pub} "$CA_FOLDER/signer.crt" "${KUBECONFIGS[@]}" "$MANIFESTS/kube-controller-manager.yaml"
}

# kubeadm leaves only the signing CA in a kubeconfig that it renews, so they are updated last.
end_stage() { update_kubeconfigs && restart_parts "$@"; }

trust_both() { begin_stage && keep_current_set && use_sets "$from" "$to" && end_stage "${PARTS[@]}"; }

# The API server keeps its certificate for now, so that clients which know only the old CA go on working. Given: config.
sign_with_new() {
  local name names=(apiserver-kubelet-client front-proxy-client {admin,controller-manager,scheduler}.conf)
  [ ! -e /etc/kubernetes/super-admin.conf ] || names+=(super-admin.conf)
  [ ! -e "$MANIFESTS/etcd.yaml" ] || names+=(apiserver-etcd-client etcd-{server,peer,healthcheck-client})
  begin_stage && keep_current_set && use_sets "$to" "$from" || return
  for name in "${names[@]}"; do with_config kubeadm certs renew "$name" || return; done
  end_stage "${PARTS[@]}"
}

# Given: config.
serve_with_new() { begin_stage && with_config kubeadm certs renew apiserver && end_stage kube-apiserver; }

drop_old() { begin_stage && keep_current_set && use_sets "$to" && end_stage "${PARTS[@]}"; }

# On a worker. Given: trusted, the masters' ca.crt.
trust_as_masters() { begin_stage && printf '%s' "$trusted" | replace_file "$PKI/ca.crt" && end_stage; }

# Given: note, and is_last, which deletes the sets and with them the old keys.
note_stage() {
  [ -z "$is_last" ] || rm -rf "${CA_FOLDER:?}"/{*/,signer.crt} || return
  put "$CA_STAGE" "$note"
}
