# shellcheck shell=bash disable=SC2154
# A cluster image's hooks cannot be repeated: its check fails on a host that it has set up. So each leaves a marker.

hook() { (eval "$1"); }
mark() { mkdir -p "$IMAGES" && touch "$IMAGES/$1"; }
is_marked() { [ -e "$IMAGES/$1" ] || [[ " ${begun-} " == *" $1 "* ]]; }

# The script is private, because the hooks' variables include the registry's password. Given: text, replaces.
keep_uninstall() {
  [ -n "$replaces" ] || [ ! -e "$IMAGES/uninstall" ] || return 0
  mkdir -p "$IMAGES" && chmod 700 "$IMAGES" && put "$IMAGES/uninstall" "$text"
}

# A check may edit the image's files and an upload restores them, so it runs after every upload until the host is
# installed. Its failure is ignored once init has begun, since it then objects to our own files. Given: check.
check_until_installed() { is_marked installed || hook "$check" || is_marked software; }

# Given: init.
install_once() { is_marked installed || { mark software && hook "$init" && mark installed; }; }

# Given: rootfs, data, port, htpasswd, init.
start_registry() {
  ! is_marked registry || ! port_listens "$port" || return 0
  [ -L "$data" ] || [ ! -e "$data" ] || rmdir "$data" || fail "$data is in the way of the registry, and is not empty."
  mkdir -p "${data%/*}" "$rootfs/registry/docker/registry/v2/repositories" && ln -sfn "$rootfs/registry" "$data" || return
  put "$rootfs/etc/registry_htpasswd" "$htpasswd" && mark registry && hook "$init" || return
  within 60 port_listens "$port" || fail "The registry does not listen on port $port."
}

# The run that removes a host does not know the variables of its clean hooks, so their output is redacted here, and
# the lines of `set -x` are left out. A file takes the output, because a daemon could hold a pipe open. Given: secrets.
redacted_hook() {
  local file output secret status
  file=$(mktemp) || return
  hook "$1" > "$file" 2>&1
  status=$?
  output=$(awk '!/^\++ /' "$file")
  rm -f "$file"
  for secret in ${secrets[@]+"${secrets[@]}"}; do output=${output//"$secret"/[redacted]}; done
  [ -z "$output" ] || printf '%s\n' "$output"
  return "$status"
}

# Given: data_folder, registry_domain, clean_registry, clean, begun, secrets.
uninstall() {
  if [ -d "$data_folder/rootfs/scripts" ]; then
    ! is_marked registry || { redacted_hook "$clean_registry" && rm -f "$IMAGES/registry"; } || fail 'The clean-registry hook failed.'
    ! is_marked software || { redacted_hook "$clean" && rm -f "$IMAGES/software"; } || fail 'A clean hook failed.'
  fi
  point_name "$registry_domain" && point_name lvscare.node.ip || return
  ! grep -qF " $data_folder/" /proc/self/mountinfo || fail "Something is mounted under $data_folder."
  rm -rf --one-file-system "$data_folder" "$IMAGES"
  rmdir "${data_folder%/*}" "${data_folder%/*/*}" 2> /dev/null
  [ ! -e "$data_folder" ]
}
