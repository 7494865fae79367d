# shellcheck shell=bash disable=SC2154
# Installs packages of the host's distribution. Needs undo.sh. Given: apt_packages and dnf_packages, the same ones under
# each manager's names.

list_packages() {
  if has apt-get; then
    dpkg-query --show --showformat '${db:Status-Status} ${binary:Package}\n' | awk '$1 != "not-installed" { print $2 }'
  else
    rpm --query --all --queryformat '%{NAME}\n' | grep -vx gpg-pubkey
  fi | sort -u
}

# dpkg and rpm refuse to remove a package that another one needs by now, where apt and dnf would remove that one too.
remove_packages() {
  local package
  export DEBIAN_FRONTEND=noninteractive
  if has apt-get; then dpkg --purge "$@"; else rpm --erase "$@"; fi > /dev/null 2>&1
  for package in "$@"; do ! list_packages | grep -qxF "$package" || echo "Kept: the package $package"; done
}

# What has come since the list was made is ours, dependencies included, even if the installation was cut short.
note_new_packages() {
  local before=$UNDO/packages-before-$1 added
  [ -e "$before" ] || return 0
  added=$(list_packages | comm -13 "$before" - | xargs)
  [ -z "$added" ] || on_undo "$1" "packages-$(cksum <<< "$added")" "$(declare -f has list_packages remove_packages)
remove_packages $added" || return
  rm "$before"
}

run_package_manager() {
  if has apt-get; then
    local apt=(apt-get --quiet=2 --option DPkg::Lock::Timeout=300 --option Dpkg::Use-Pty=0)
    export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    # A repository that does not answer may not be one that these packages come from.
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends --no-remove "${apt_packages[@]}"
  else
    dnf --quiet --assumeyes --setopt install_weak_deps=False install "${dnf_packages[@]}"
  fi
}

# install_packages PART
install_packages() {
  local status=0
  ((${#apt_packages[@]} > 0)) || return 0
  has apt-get || has dnf || fail "It has neither apt nor dnf. Install these by hand: ${apt_packages[*]}"
  note_new_packages "$1" && put "$UNDO/packages-before-$1" "$(list_packages)"$'\n' || return
  run_package_manager || status=$?
  note_new_packages "$1" && return "$status"
}
