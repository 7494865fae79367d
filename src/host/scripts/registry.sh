# shellcheck shell=bash disable=SC2154
# The cluster's registry on this host, through the files that it serves. None of this needs its password.

# Sets registry_rootfs and store. Fails on a host that has no rootfs image.
find_registry() {
  local each
  registry_rootfs=
  for each in /var/lib/sealos/data/*/rootfs; do
    [[ -n $registry_rootfs && ! -d $each/registry/docker ]] || registry_rootfs=$each
    [ ! "$each/registry" -ef /var/lib/registry ] || break
  done
  store=$registry_rootfs/registry/docker/registry/v2
  [ -n "$registry_rootfs" ]
}

registry_setting() { sed -nE "s/^$1: *[\"']?([^\"' ]+).*/\1/p" "$registry_rootfs/etc/registry.yml" 2> /dev/null; }

registry_answers() {
  local port
  port=$(registry_setting port)
  port_listens "${port:-5000}"
}

# Prints `key value` lines: the registry's state, and each tag with its digest.
print_registry() {
  local state=absent
  find_registry || return 0
  if [ -d "$store/repositories" ]; then
    if registry_answers; then state=serving; elif systemctl cat registry &> /dev/null; then state=stopped; fi
    (cd "$store/repositories" && find . \( -name _layers -o -name _uploads -o -path '*/_manifests/revisions' -o -path '*/_manifests/tags/*/index' \) \
      -prune -o -path '*/_manifests/tags/*/current/link' -exec grep -H . {} +) |
      sed -E 's#^\./(.+)/_manifests/tags/([^/]+)/current/link:#registry-image \1:\2 #'
  elif [[ -d /var/lib/registry/docker && ! -L /var/lib/registry ]]; then
    # Somebody keeps its images elsewhere than sealos does, so nothing is known of it.
    return 0
  fi
  echo "registry $state"
}

# Prints the address that the image's settings give the registry, if they give one.
restart_registry() {
  if ! registry_answers; then
    systemctl reset-failed registry 2> /dev/null
    systemctl --quiet enable --now registry && within 30 registry_answers ||
      fail "The registry does not start: $(journalctl --no-pager --quiet --output cat --lines 5 --unit registry)"
  fi
  registry_setting ip
}

blob_path() { echo "$store/blobs/sha256/${1:0:2}/$1/data"; }

# Reads the names of repositories. Prints `path:digest` for each link in them.
list_links() {
  local repository
  cd "$store/repositories" || return
  while read -r repository; do grep -rsH --include link . "$repository"/_{layers,manifests} || true; done
}

# Reads the sums of blobs. Prints `sum bytes` for each that is here.
list_blobs() {
  local sum
  while read -r sum; do stat --format "$sum %s" "$(blob_path "$sum")" 2> /dev/null || true; done
}

# Given: sum, chunk_bytes, index.
read_chunk() (
  set -o pipefail
  dd if="$(blob_path "$sum")" bs="$chunk_bytes" skip="$index" count=1 iflag=fullblock status=none | base64 -w0
)

# The blob gets its name only when all of it has come. Given: sum.
receive_blob() {
  local path found
  path=$(blob_path "$sum")
  mkdir -p "${path%/*}" && found=$(set -o pipefail && tee "$path.draft" | sha256sum) && [ "${found%% *}" = "$sum" ] ||
    { rm -f "$path.draft"; fail "The blob sha256:$sum is damaged, or did not fit."; }
  sync "$path.draft" && mv -f "$path.draft" "$path"
}

# Reads `path digest` lines.
receive_links() {
  local path digest
  while read -r path digest; do put "$store/repositories/$path" "$digest" || return; done
}
