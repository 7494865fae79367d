import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inRootfs } from '../../recipe/rootfs.js';
import { bootstrap, serverPackages } from '../../stock/recipe/debian.js';

const packages = [
  ...serverPackages,
  ...['linux-image-cloud-amd64', 'udev', 'e2fsprogs', 'ifupdown', 'apparmor', 'ufw', 'nftables'],
  // Only for kube-proxy's image. They are removed again.
  ...['ipset', 'netbase'],
];

const files = {
  'etc/fstab': '/dev/vda / ext4 errors=remount-ro 0 1\n/dev/vdb none swap sw 0 0\n',
  'etc/network/interfaces.d/eth0': 'auto eth0\niface eth0 inet manual\n  up ip -batch /etc/network/lab\n',
};

const collectProxyTools = `
  programs='/usr/sbin/xtables-nft-multi /usr/sbin/ipset /usr/sbin/nft /usr/sbin/modprobe'
  libraries=$(ldd $programs | awk '$2 == "=>" { print $3 }' | sort -u)
  mkdir -m 755 /proxy-tools
  cp --parents --recursive --dereference $programs $libraries /lib64/ld-linux-x86-64.so.2 \\
    /lib/x86_64-linux-gnu/libm.so.6 /usr/lib/x86_64-linux-gnu/xtables /etc/protocols /etc/services /proxy-tools
  for tool in iptables ip6tables; do
    for name in $tool $tool-save $tool-restore; do ln -s xtables-nft-multi /proxy-tools/usr/sbin/$name; done
  done`;

/**
 * A stock host with Debian's kernel and its settings, swap, and ufw admitting only SSH.
 * Its /proxy-tools has what kube-proxy runs in any of its modes, and is for the caller to move away.
 */
export async function buildRootfs(rootfs: string, stock: string): Promise<void> {
  await bootstrap('trixie', rootfs, ['--variant=minbase', `--include=${packages.join(',')}`]);
  for (const path of ['etc/ssh/sshd_config.d/lab.conf', 'opt/lab/etcdctl'])
    await cp(join(stock, path), join(rootfs, path));
  for (const [path, content] of Object.entries(files)) await writeFile(join(rootfs, path), content);

  await inRootfs(rootfs, collectProxyTools);
  await inRootfs(
    rootfs,
    `dpkg --purge ipset libipset13t64
     useradd --create-home --shell /bin/bash --groups sudo ops
     ufw allow 22/tcp
     sed -i s/^ENABLED=no/ENABLED=yes/ /etc/ufw/ufw.conf
     systemctl --quiet mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer e2scrub_all.timer
     mkdir /etc/lab-cni
     rm -f /etc/ssh/ssh_host_* /etc/apt/sources.list`,
  );
}
