# shellcheck shell=bash disable=SC2154
# Prints `key value` lines, and changes nothing. Given: names, sysctls, commands, with_join_facts, and etcd_dir for a host with no etcd yet.
echo "now $(date +%s)"
echo "architecture $HOSTTYPE"
echo "hostname $(< /proc/sys/kernel/hostname)"
[ ! -r /etc/machine-id ] || echo "machine-id $(< /etc/machine-id)"

device=$(ip -o route show default | awk '{ for (i = 1; i < NF; i++) if ($i == "dev") { print $(i + 1); exit } }')
ip -o address show scope global |
  awk -v device="$device" '{ print "link", $2, $4; sub("/.*", "", $4); print ($2 == device ? "routed-address" : "address"), $4 }'
if [ -s "$VIP/setting" ]; then
  # keepalived runs on without a check that it dislikes, so it counts as running only once it has run the check.
  systemctl --quiet is-active "$VIP_UNIT" && [ -e "$VIP_CHECKED" ] && state=active || state=stopped
  echo "vip $state $(< "$VIP/setting")"
fi

[ ! -s "$PKI/ca.crt" ] || echo "ca $(first_ca < "$PKI/ca.crt")"
[ ! -s "$CA_HISTORY" ] || echo "ca-history $(< "$CA_HISTORY")"
[ ! -s "$CA_STAGE" ] || echo "ca-stage $(< "$CA_STAGE")"
[[ ! -e $PKI/apiserver.crt || -e $PKI/ca.key ]] || echo lacks-ca-key
for file in /etc/kubernetes/{kubelet.conf,admin.conf,pki/ca.crt,manifests/{kube-apiserver,etcd}.yaml}; do
  [ ! -e "$file" ] || echo "kubernetes-file $file"
done
echo "node-name $(node_name)"

read_kubelet_flags
cert_dir=${kubelet_flags[cert-dir]:-/var/lib/kubelet/pki}
echo "folder kubelet ${kubelet_flags[root-dir]:-/var/lib/kubelet}"
echo "folder kubelet-pki $cert_dir"
! file_matches "${kubelet_flags[config]-}" podLogsDir ||
  awk 'sub(/^podLogsDir: */, "") { gsub(/["\047]/, ""); print "folder pod-logs", $0 }' "${kubelet_flags[config]}"

# etcd's flags name paths inside its pod, which its volumes map to the host. A rebuild sets the manifest aside.
for manifest in /etc/kubernetes/manifests/etc[d].yaml /var/lib/muster/rebuild/*/etcd.yaml; do
  [[ $manifest == /etc/* || -e /etc/kubernetes/pki/ca.crt ]] || break
  while read -r kind path; do
    echo "folder $kind $path"
    [ "$kind" != etcd ] || etcd_dir=$path
  done < <(awk '
    function end_item() {
      if (mount != "") mounts[name] = mount
      if (path != "") paths[name] = path
      name = mount = path = is_host_path = ""
    }
    function print_on_host(kind, folder,   each, best) {
      for (each in mounts)
        if ((each in paths) && index(folder "/", mounts[each] "/") == 1 && length(mounts[each]) > length(best)) {
          best = mounts[each]; on_host = paths[each]
        }
      if (best != "") print kind, on_host substr(folder, length(best) + 1)
    }
    { gsub(/["\047\r]/, ""); sub(/[ \t]+(#.*)?$/, ""); sub(/\/$/, "") }
    sub(/^ *- +/, "") { end_item() }
    { sub(/^ +/, "") }
    sub(/^--data-dir=/, "") { data = $0 }
    sub(/^--wal-dir=/, "") { wal = $0 }
    sub(/^name: +/, "") { name = $0 }
    sub(/^mountPath: +/, "") { mount = $0 }
    /^hostPath:/ { is_host_path = 1 }
    is_host_path && sub(/^path: +/, "") { path = $0 }
    END { end_item(); print_on_host("etcd", data); print_on_host("etcd-wal", wal) }' "$manifest")
  break
done
[ ! -s "$COPIED" ] || sed 's/^/copied /' "$COPIED"
[ ! -d "$etcd_dir/member" ] || echo "etcd-data $etcd_dir"
[ ! -s "$JOIN_MARKER" ] || echo "join-marker $(< "$JOIN_MARKER")"
[ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] || awk '
  sub(/.*--advertise-address=/, "") { address = $1 }
  sub(/.*--secure-port=/, "") { port = $1 }
  sub(/.*--encryption-provider-config=/, "") { print "encryption-flag", $1 }
  $1 == "image:" { sub(/@.*/, ""); sub(/.*:/, ""); version = $1 }
  END { print "api-server", address, port, version }' /etc/kubernetes/manifests/kube-apiserver.yaml
for name in $names; do echo "resolves $name $(address_of "$name")"; done
[ ! -e "$LVSCARE_MANIFEST" ] || awk '
  $1 == "image:" || $2 == "image:" { image = $NF }
  { gsub(/["\047]/, "") }
  next_is { sub(/:[0-9]+$/, "", $NF); if (next_is == "--vs") vip = $NF; else masters = masters " " $NF }
  { next_is = $NF ~ /^--[vr]s$/ ? $NF : "" }
  END { print "lvscare", vip, image masters }' "$LVSCARE_MANIFEST"

# Only the first certificate of each file, and never a key.
awk 'FNR == 1 { done = inside = 0 }
  /^-----END CERTIFICATE/ && inside { print "certificate", FILENAME, body; done = 1; inside = 0 }
  inside { body = body $1 }
  /^-----BEGIN CERTIFICATE/ && !done { inside = 1; body = "" }
  $1 == "client-certificate-data:" { print "kubeconfig", FILENAME, $2 }' \
  /dev/null /etc/kubernetes/{pki/{,etcd/}*.crt,*.conf} "$cert_dir"/kubelet-client-curren[t].pem
echo "lock $(lock_holder)"
# A balancer that has lost its manifest, or a master from its configuration, counts as absent.
if [ -s "$BALANCER/running" ] && [ -s /etc/kubernetes/manifests/muster-balancer.yaml ]; then
  read -r image masters < "$BALANCER/running"
  for master in $masters; do file_matches "$BALANCER/haproxy.cfg" $'\n'" *server [^ ]+ \[?$master]?:" || image=; done
  [ -z "$image" ] || echo "balancer $image $masters"
fi

for file in "$MARKS"/*; do
  { IFS= read -r value; read -r -d '' sums; } < "$file"
  [ -n "$sums" ] && ! sha256sum --check --status <<< "$sums" 2> /dev/null || echo "mark ${file##*/} $value"
done

[ ! -s "$FILES/list" ] || while read -r path restart; do
  [[ -e $FILES/originals$path ]] && origin=replaced || origin=new
  found=
  [[ ! -f $path || -L $path ]] || found="$(sha256sum < "$path" | cut -d' ' -f1) $(stat -c '%a %U:%u %G:%g' "$path")"
  echo "file $path ${restart:-,} $origin $found"
done < "$FILES/list"
for file in /var/lib/muster/rollback/configuration/restart[s]; do echo "unconfirmed ,$(tr '\n' , < "$file")"; done
[ ! -s "$GROUP_KUBELET" ] || echo "group-kubelet $(< "$GROUP_KUBELET")"
# Only the key's name, and whether it comes first.
[ ! -s "$ENCRYPTION" ] || awk '$2 == "identity:" { mode = "reads" }
  $2 == "secretbox:" && sub(/.*name: /, "") { sub(/,.*/, ""); print "encryption", (mode ? mode : "writes"), $0 }' "$ENCRYPTION"

echo "bash ${BASH_VERSINFO[0]}.${BASH_VERSINFO[1]}"
for name in "${sysctls[@]}"; do ! read -r value 2> /dev/null < "/proc/sys/${name//.//}" || echo "sysctl $name $value"; done
! has_swap || echo has-swap
[ ! -S /run/image-cri-shim.sock ] || echo image-shim
! has NetworkManager || echo network-manager
! has ufw || ! grep -qsiE '^ENABLED="?yes' /etc/ufw/ufw.conf || echo 'firewall ufw'
! has firewall-cmd || ! systemctl is-active --quiet firewalld || echo 'firewall firewalld'

if [ -n "$with_join_facts" ]; then
  [ ! -e "$IMAGES/software" ] || echo 'images'
  ! has kubeadm || echo "kubeadm $(kubeadm version -o short 2> /dev/null)" &
  ! has kubelet || echo "kubelet $(kubelet --version 2> /dev/null | cut -d' ' -f2)" &
  wait
  for name in "${commands[@]}"; do ! has "$name" || echo "command $name"; done
  [ ! -x /opt/cni/bin/loopback ] || echo 'command cni-plugins'
  echo "cri-socket $(cri_socket)"
  cat /proc/net/tcp /proc/net/tcp6 2> /dev/null | awk '$4 == "0A" { sub(".*:", "", $2); print "port", $2 }'
  ! swap_is_on || echo 'swap on'
  awk '$1 == "MemTotal:" { print "memory-kib", $2 }' /proc/meminfo
  echo "cpus $(nproc)"
fi
