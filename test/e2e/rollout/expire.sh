#!/bin/bash
# Signs a host's certificates again, as ones that ran out yesterday, and restarts what uses them.
# A worker has no CA key, so it is given one on standard input.
set -euo pipefail
shopt -s nullglob
pki=/etc/kubernetes/pki
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cat > "$work/ca.key"

# expire CA_CERTIFICATE CA_KEY
expire() {
  openssl x509 -CA "$1" -CAkey "$2" -not_before "$(date -ud '1 year ago' +%Y%m%d%H%M%SZ)" \
    -not_after "$(date -ud yesterday +%Y%m%d%H%M%SZ)" -set_serial "$RANDOM$RANDOM"
}

expire_file() {
  { expire "$2.crt" "${3:-$2.key}" < "$1" && sed -n '/BEGIN.*PRIVATE KEY/,$p' "$1"; } > "$work/new"
  cat "$work/new" > "$1"
}

expire_file /var/lib/kubelet/pki/kubelet-client-current.pem $pki/ca "$work/ca.key"
if [ -e $pki/ca.key ]; then
  for file in "$pki"/apiserver{,-kubelet-client}.crt; do expire_file "$file" $pki/ca; done
  for file in "$pki"/{apiserver-etcd-client,etcd/{server,peer,healthcheck-client}}.crt; do expire_file "$file" $pki/etcd/ca; done
  expire_file $pki/front-proxy-client.crt $pki/front-proxy-ca
  for file in /etc/kubernetes/{admin,super-admin*,controller-manager,scheduler}.conf; do
    data=$(sed -n 's/.*client-certificate-data: //p' "$file" | base64 -d | expire $pki/ca.crt $pki/ca.key | base64 -w0)
    sed -i "s|client-certificate-data: .*|client-certificate-data: $data|" "$file"
  done
  for part in etcd kube-apiserver kube-controller kube-scheduler; do kill -KILL "$(pgrep -x $part)"; done
fi
systemctl restart kubelet
