source "$(dirname "$0")/common.sh"

grep -qwF "$registryDomain" /etc/hosts || fail "$registryDomain is not in /etc/hosts"
install ../bin/* /usr/bin/
install -m 644 ../etc/lab-release /etc/
install -m 644 ../etc/kubelet.service /etc/systemd/system/
systemctl daemon-reload
systemctl --quiet enable kubelet
