# Every hook starts here. With failHook=NAME in its env, that hook fails.
set -euo pipefail
cd "$(dirname "$0")"
hook=$(basename "$0" .sh)
echo "$hook" >> /var/log/lab-hooks.log

fail() {
  echo "$hook: $*" >&2
  exit 1
}

start_unit() {
  install -m 644 "../etc/$1.service" /etc/systemd/system/
  systemctl daemon-reload
  systemctl --quiet enable "$1"
  systemctl restart "$1"
}

remove_unit() {
  if [ -e "/etc/systemd/system/$1.service" ]; then systemctl --quiet disable --now "$1"; fi
  rm -f "/etc/systemd/system/$1.service"
  systemctl daemon-reload
}

unmount_below() {
  while read -r _ target _; do
    if [[ $target == "$1"/* ]]; then umount --lazy "$target" || true; fi
  done < <(tac /proc/mounts)
}

[ "${failHook:-}" != "$hook" ] || fail 'failing, as failHook asks'
