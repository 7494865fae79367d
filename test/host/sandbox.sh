# shellcheck shell=bash
# Runs in new mount, process and network namespaces. It moves into a root of its own in memory, where only the programs
# are this machine's, and read-only. Then it runs each line of input, a script in base64, and answers with one line.
set -eu
root=$1
mount -t tmpfs sandbox "$root"
cd "$root"
mkdir -p dev etc home/ops opt/bin proc root run tmp var/lib var/log
ln -s /run var/run
for folder in usr bin sbin lib lib64 etc/alternatives; do
  if [ -L "/$folder" ]; then
    cp -P "/$folder" "$folder"
  elif [ -d "/$folder" ]; then
    mkdir "$folder"
    mount --bind -o ro "/$folder" "$folder"
  fi
done
for device in null urandom; do touch "dev/$device" && mount --bind "/dev/$device" "dev/$device"; done
ln -s /proc/self/fd dev/fd
ln -s /proc/self/fd/0 dev/stdin
mount -t proc proc proc
hostname w1
echo 'id of w1' > etc/machine-id
echo '127.0.0.1 localhost' > etc/hosts

# There is no systemd here. A job runs at once, and the kubelet's unit is whatever /run/unit says.
printf '#!/bin/bash\nexec "${@: -2}"\n' > opt/bin/systemd-run
printf '#!/bin/bash\n[ "$1" != show ] || cat /run/unit\n' > opt/bin/systemctl
chmod +x opt/bin/*

exec chroot . /usr/bin/env -i HOME=/root LC_ALL=C PATH=/opt/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -c '
  echo ready
  while read -r line; do
    base64 -d <<< "$line" > /tmp/script
    bash /tmp/script < /dev/null > /tmp/stdout 2> /tmp/stderr
    echo "$? $(base64 -w0 /tmp/stdout) $(base64 -w0 /tmp/stderr)"
  done'
