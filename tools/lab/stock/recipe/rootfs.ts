import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { inRootfs } from '../../recipe/rootfs.js';
import { bootstrap, serverPackages } from './debian.js';

/** The package repository has these, and what they depend on. */
const offeredPackages = [
  ...['iptables', 'nftables', 'conntrack', 'socat', 'ethtool', 'ipset', 'ipvsadm'],
  ...['keepalived', 'iputils-arping', 'ufw', 'firewalld'],
];

/** What any host needs to run as a container. */
const sharedWithPrepared = [
  'etc/ssh/sshd_config.d/lab.conf',
  'etc/systemd/journald.conf.d/lab.conf',
  'etc/systemd/system/containerd.service.d/lab.conf',
  'etc/systemd/system/lab-booted.service',
  'etc/systemd/system/lab-kernel-view.service',
  'usr/local/sbin/lab-kernel-view',
  'opt/lab/etcdctl',
];

/** systemd-sysctl is not masked as on prepared hosts: it is what brings a host's network settings back at boot. */
const maskedUnits = [
  ...['systemd-modules-load.service', 'systemd-binfmt.service', 'systemd-pstore.service'],
  ...['systemd-journald-audit.socket', 'proc-sys-fs-binfmt_misc.automount'],
  ...['sys-kernel-debug.mount', 'sys-kernel-tracing.mount', 'sys-kernel-config.mount'],
  ...['getty.target', 'ldconfig.service', 'systemd-journal-catalog-update.service'],
  ...['apt-daily.timer', 'apt-daily-upgrade.timer', 'dpkg-db-backup.timer', 'fstrim.timer'],
];

const containerdSettings = `# The hosts lack CAP_SYS_RESOURCE.
version = 3
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
`;

/** Builds the root file system of stock hosts, and a flat apt repository of packages that fit it. */
export async function buildRootfs(rootfs: string, repository: string, prepared: string): Promise<void> {
  await mkdir(repository, { recursive: true });
  const download = `apt-get --yes --download-only -o Dir::Cache::Archives='${repository}' install`;
  await bootstrap('trixie', rootfs, [
    '--variant=minbase',
    `--include=${serverPackages.join(',')}`,
    `--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG ${download} ${offeredPackages.join(' ')}`,
  ]);
  await execa({ cwd: repository, stdout: { file: join(repository, 'Packages') } })`apt-ftparchive packages .`;

  for (const path of sharedWithPrepared) await cp(join(prepared, path), join(rootfs, path));
  await inRootfs(
    rootfs,
    `useradd --create-home --shell /bin/bash --groups sudo ops
     systemctl --quiet enable lab-kernel-view lab-booted
     systemctl --quiet mask ${maskedUnits.join(' ')}
     mkdir -p /etc/lab-cni /opt/lab/layers /etc/containerd/conf.d
     rm -f /etc/ssh/ssh_host_* /etc/apt/sources.list`,
  );
  await writeFile(join(rootfs, 'etc/containerd/conf.d/lab.toml'), containerdSettings);
}
