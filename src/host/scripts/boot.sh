# shellcheck shell=bash disable=SC2154
readonly BOOT_ID=/proc/sys/kernel/random/boot_id

# Prints the boot's ID, and whether the boot is ending.
print_boot() {
  cat "$BOOT_ID" || return
  if job_has_ended && is_staying_up; then echo up; else echo ending; fi
}

# Late in a shutdown systemd no longer says "stopping", or anything, while a login may still work.
is_staying_up() {
  [[ $(systemctl is-system-running 2> /dev/null) =~ ^(initializing|starting|running|degraded|maintenance)$ ]]
}

# Prints yes, no, or nothing if the distribution has no way to say.
print_is_required() {
  local answer
  if [ -e /run/reboot-required ] || [ -e /run/reboot-needed ]; then
    echo yes
  elif [ -e /etc/debian_version ] || has zypper; then
    echo no
  elif answer=$(ask_dnf 2>&1); then
    echo no
  elif [[ $answer == *'Reboot is required'* ]]; then
    # It exits with 1 after an error too.
    echo yes
  fi
}

ask_dnf() { if has needs-restarting; then LC_ALL=C needs-restarting -r; else LC_ALL=C dnf needs-restarting -r; fi; }

# Given: boot_id, the boot that is to end. Needs control-plane.sh.
reboot_host() {
  [ "$(< "$BOOT_ID")" = "$boot_id" ] || return 0
  # Pods outlive the network in a shutdown, so the clients of an API server would wait on it in silence.
  [ ! -e "$MANIFESTS/kube-apiserver.yaml" ] || end_control_plane
  systemctl reboot && return
  systemctl start kubelet
  return 1
}
