source "$(dirname "$0")/common.sh"

install ../cri/bin/* /usr/bin/
install -D -t /opt/cni/bin ../cri/cni/*
install -D -m 600 ../etc/config.toml /etc/containerd/config.toml
install -D -m 644 ../etc/hosts.toml "/etc/containerd/certs.d/$registryDomain:$registryPort/hosts.toml"
# The site has no internet, so a pull from any other registry fails at once.
install -D -m 644 /dev/stdin /etc/containerd/certs.d/_default/hosts.toml << 'EOF'
server = "http://127.0.0.1:1"
[host."http://127.0.0.1:1"]
EOF
start_unit containerd
