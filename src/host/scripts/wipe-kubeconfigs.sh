# shellcheck shell=bash disable=SC2154
# A kubeconfig may hold the only credentials of other clusters, so it is deleted only if it serves just this one. Given:
# ca.

# count_keys KEY FILE counts in any style of YAML or JSON, and in comments too.
count_keys() { grep -aoE "(^|[^[:alnum:]_-])$1[\"']?[[:space:]]*:" "$2" | wc -l; }

# True if the file has one server, with this cluster's CA, and no context for a cluster that another file defines. The
# server's name proves nothing, since many clusters use the same name.
serves_only_this_cluster() {
  local key value
  [ -n "$ca" ] && (($(count_keys server "$1") == 1)) || return
  (($(awk '$1 == "cluster:" && NF > 1 { print $2 }' "$1" | sort -u | wc -l) <= 1)) || return
  read -r key value < <(tr -d "\"',\\r" < "$1" | grep -aE '^[[:space:]]*certificate-authority(-data)?:') || return
  if [ "$key" = certificate-authority-data: ]; then
    [ "$(base64 -d <<< "$value" 2> /dev/null | first_ca)" = "$ca" ]
  else
    [[ $value == /* && -f $value ]] && [ "$(first_ca < "$value")" = "$ca" ]
  fi
}

# Prints the kubeconfigs to delete, each ended by a NUL.
our_kubeconfigs() {
  local file
  while IFS= read -r -d '' file; do
    if [ -L "$file" ]; then
      [[ -z ${is_spared[$file]-} && $(readlink "$file") =~ ^/etc/kubernetes/(admin|super-admin|kubelet)\.conf$ ]] || continue
    else
      [ -z "${is_spared[$file]-}" ] || is_rewritten "$file" || continue
      [ -f "$file" ] && serves_only_this_cluster "$file" || continue
    fi
    printf '%s\0' "$file"
  done < <(home_kubeconfigs)
}

# On a master, root's kubeconfig is a link to admin.conf, so that is where `kubectl config` puts other clusters.
rescue_admin_conf() {
  local file=/etc/kubernetes/admin.conf
  [ -f "$file" ] && (($(count_keys server "$file") > 1)) || return 0
  mkdir -p "$HOME/.kube" && mv --backup=numbered "$file" "$HOME/.kube/admin.conf" ||
    fail "$file serves other clusters too, and could not be moved to $HOME/.kube."
  echo "Kept: $HOME/.kube/admin.conf"
}
