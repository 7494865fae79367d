import { copyFile, cp } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

const packages = [
  ...['systemd', 'systemd-sysv', 'dbus', 'openssh-server', 'sudo', 'procps', 'kmod', 'mount'],
  ...['containerd', 'runc', 'containernetworking-plugins'],
  ...['iptables', 'iproute2', 'conntrack', 'ethtool', 'socat', 'curl', 'ca-certificates'],
  ...['busybox-static', 'etcd-server', 'etcd-client', 'haproxy'],
];

/** These would reach the machine's kernel, or spend time on nothing. */
const maskedUnits = [
  ...['systemd-modules-load.service', 'systemd-sysctl.service', 'systemd-binfmt.service', 'systemd-pstore.service'],
  ...['systemd-journald-audit.socket', 'proc-sys-fs-binfmt_misc.automount'],
  ...['sys-kernel-debug.mount', 'sys-kernel-tracing.mount', 'sys-kernel-config.mount'],
  ...['getty.target', 'ldconfig.service', 'systemd-journal-catalog-update.service'],
  ...['apt-daily.timer', 'apt-daily-upgrade.timer', 'dpkg-db-backup.timer', 'fstrim.timer'],
];

/** A command that starts with these words takes its mounts and its children with it when we die. */
const contained = 'setpriv --pdeathsig KILL unshare --mount --pid --kill-child --mount-proc'.split(' ');

export async function buildRootfs(rootfs: string, bin: string, pauseImage: string): Promise<void> {
  const mirror = await configuredMirror();
  await execa`${contained} mmdebstrap --variant=minbase --include=${packages.join(',')} trixie ${rootfs} ${mirror}`;

  await cp(join(import.meta.dirname, 'host'), rootfs, { recursive: true });
  for (const program of ['kubeadm', 'kubelet', 'kubectl']) {
    await copyFile(join(bin, program), join(rootfs, 'usr/bin', program));
  }
  await inRootfs(
    rootfs,
    `sed -i 's#@PAUSE@#${pauseImage}#' /etc/containerd/config.toml
     useradd --create-home --shell /bin/bash --groups sudo ops
     systemctl --quiet disable etcd haproxy
     systemctl --quiet enable lab-kernel-view lab-booted
     systemctl --quiet mask ${maskedUnits.join(' ')}
     mkdir -p /etc/lab-cni /opt/lab
     rm -rf /var/lib/etcd /etc/ssh/ssh_host_* /etc/apt/sources.list`,
  );
}

export async function inRootfs(rootfs: string, script: string): Promise<string> {
  const options = { extendEnv: false, env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' } };
  const { stdout } = await execa(options)`${contained} --net chroot ${rootfs} sh -ec ${script}`;
  return stdout;
}

/** The machine's own Debian mirror. Without one, mmdebstrap uses its default. */
async function configuredMirror(): Promise<string[]> {
  const query = ['indextargets', '--format', '$(REPO_URI)', 'Origin: Debian', 'Label: Debian'];
  const { stdout, failed } = await execa('apt-get', query, { lines: true, reject: false });
  return failed ? [] : stdout.slice(0, 1);
}
