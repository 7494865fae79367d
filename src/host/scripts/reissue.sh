# shellcheck shell=bash disable=SC2154
# Gives a master's servers certificates with other names. Needs rollback.sh. Given: config, whose certificatesDir is drafts.
readonly PKI=/etc/kubernetes/pki

# reissue PHASE… makes every certificate before it replaces any. A server takes up a file that is renamed into place at
# once, but one that was missing for a moment only after a minute.
reissue() {
  local phase file status=0
  rm -rf "$drafts" && (umask 077 && mkdir -p "$drafts/etcd") || return
  for file in "$PKI"/{,etcd/}ca.{cr[t],ke[y]}; do ln -s "$file" "$drafts${file#"$PKI"}" || return; done
  for phase in "$@"; do
    with_config kubeadm init phase certs "$phase" && [ -s "$drafts/${phase/-//}.crt" ] || status=1
  done
  if ((status == 0)); then
    for phase in "$@"; do
      for file in "${phase/-//}".{key,crt}; do copy_file "$drafts/$file" "$PKI/$file" || status=1; done
    done
  fi
  rm -rf "$drafts"
  ((status == 0)) || fail "The certificates could not be issued. That needs the CA's key in $PKI."
}
