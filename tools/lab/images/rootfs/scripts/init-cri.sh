source "$(dirname "$0")/common.sh"

install ../cri/bin/* /usr/bin/
install -D -t /opt/cni/bin ../cri/cni/*
install -D -m 600 ../etc/config.toml /etc/containerd/config.toml
install -D -m 644 ../etc/hosts.toml "/etc/containerd/certs.d/$registryDomain:$registryPort/hosts.toml"
start_unit containerd
