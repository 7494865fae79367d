# Runs on a host: prints one line for each thing that an installation could leave behind.
set -eu -o pipefail
as() { sed "s/^/$1 /"; }

# What changes by itself or with any use of apt is left out. Packages are listed below.
left_out=(/proc /sys /dev /run /opt/lab /var/log /var/cache /var/backups /var/lib/{apt,dpkg,systemd,sudo,wtmpdb}
  '/tmp/systemd-private-*' '/var/tmp/systemd-private-*' /etc/ld.so.cache)
skip=()
for path in "${left_out[@]}"; do skip+=(-path "$path" -prune -o); done
find / -ignore_readdir_race "${skip[@]}" -type f -printf 'file %p %m %u:%g %s bytes\n' \
  -o -type l -printf 'link %p -> %l\n' -o -type d -printf 'folder %p %m %u:%g\n' -o -printf 'special %p\n'
find /etc /root /home /usr/local "${skip[@]}" -type f -size -1024k -exec sha256sum {} + |
  sed -E 's/^(.{12})\S* +(.*)/content \2 \1/'

dpkg-query --show --showformat 'package ${Package} ${Version} ${db:Status-Status}\n'
systemctl list-unit-files --no-legend --state=enabled,disabled,masked | awk '{ print "unit", $1, $2 }'
systemctl list-units --no-legend --plain --type=service --state=running,failed,activating |
  awk '$1 !~ /^(user@|systemd-(hostnamed|timedated))/ { print "service", $1, $4 }'

sysctl --all --pattern '^(net\.(bridge|ipv4\.ip_|ipv[46]\.conf\.(all|default))|vm\.overcommit_memory|kernel\.panic|fs\.inotify)' 2> /dev/null | as sysctl
awk '$2 !~ "^/run/(user|credentials)/" { print "mount", $2, $3 }' /proc/mounts
awk 'NR > 1 { print "swap", $1 }' /proc/swaps
[ ! -e /proc/modules ] || awk '{ print "module", $1 }' /proc/modules
ip -oneline link | awk -F '[:@] ?' '{ print "interface", $2 }'
ip -oneline address | awk '{ print "address", $2, $4 }'
{ ip -4 route; ip -6 route; } | as route
