source "$(dirname "$0")/common.sh"

grep -qwF "$registryDomain" /etc/hosts || fail "$registryDomain is not in /etc/hosts"
install -D -t /opt/image-cri-shim ../cri/shim/*
install -m 600 ../etc/image-cri-shim.yaml /etc/
install ../bin/* ../cri/image-cri-shim /usr/bin/
start_unit image-cri-shim
install -m 644 ../etc/lab-release /etc/
install -m 644 ../etc/kubelet.service /etc/systemd/system/
systemctl daemon-reload
systemctl --quiet enable kubelet
