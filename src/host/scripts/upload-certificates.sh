# shellcheck shell=bash disable=SC2154
# Puts the control plane's keys, encrypted, where a joining master fetches them. Given: config.
file=$(mktemp /run/muster.XXXXXX) || exit
trap 'rm -f "$file"' EXIT
printf '%s' "$config" > "$file"
kubeadm init phase upload-certs --upload-certs --skip-certificate-key-print --config "$file"
