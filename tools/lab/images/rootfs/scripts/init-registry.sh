source "$(dirname "$0")/common.sh"
data=$1 config=$2

[ -d "$data/docker/registry/v2" ] || fail "$data holds no images"
install -D -m 600 ../etc/registry_htpasswd "$config/registry_htpasswd"
install -m 644 ../etc/registry_config.yml "$config/"
install ../cri/registry /usr/bin/
start_unit registry
