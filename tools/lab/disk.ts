import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { containerConfig, machineCgroupVersion } from './container.js';
import type { Installation } from './host.js';
import { installRebootUnits } from './self-reboot.js';
import { Site } from './site.js';

/** Disks live in memory, where etcd's and containerd's fsyncs cost nothing. */
export async function createDiskSpace(site: Site): Promise<void> {
  await mkdir(site.disks);
  await execa`mount --types tmpfs --options mode=700 --make-private muster-lab ${site.disks}`;
}

export async function generateKey(path: string): Promise<void> {
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', path]);
}

export function hasDisk(site: Site, n: number): boolean {
  return existsSync(join(site.disk(n), 'config.json'));
}

/** A container's fresh disk. */
export async function installDisk(site: Site, n: number, installation: Installation): Promise<void> {
  const { rootfs } = installation;
  await installRebootUnits(await mountFreshRoot(site, n, installation), n);
  await execa`cp --archive ${join(rootfs, 'var')} ${join(site.disk(n), 'var')}`;
  const config = containerConfig(site, n, rootfs, machineCgroupVersion());
  await writeFile(join(site.disk(n), 'config.json'), JSON.stringify(config));
}

/** Mounts the shared root file system under a layer of the host's own, with a new identity. Returns where. */
export async function mountFreshRoot(site: Site, n: number, { rootfs, mirror }: Installation): Promise<string> {
  await removeDisk(site, n);
  const at = (name: string) => join(site.disk(n), name);
  for (const folder of ['upper', 'work', 'root']) await mkdir(at(folder), { recursive: true, mode: 0o755 });

  const layers = `lowerdir=${rootfs},upperdir=${at('upper')},workdir=${at('work')}`;
  await execa`mount --types overlay --options ${layers} overlay ${at('root')}`;
  await giveIdentity(site, n, at('root'), mirror);
  return at('root');
}

export async function removeDisk(site: Site, n: number): Promise<void> {
  if (!existsSync(site.disk(n))) return;
  await execa({ reject: false })`umount --lazy ${join(site.disk(n), 'root')}`;
  await execa`rm --recursive --force --one-file-system ${site.disk(n)}`;
}

async function giveIdentity(site: Site, n: number, root: string, mirror?: string): Promise<void> {
  await mkdir(join(root, 'root/.ssh'), { recursive: true, mode: 0o700 });
  const files = {
    'etc/hostname': `h${n}\n`,
    'etc/hosts': `127.0.0.1 localhost\n${site.address(n)} h${n}\n`,
    'etc/resolv.conf': `nameserver ${site.address(1)}\n`,
    'etc/apt/sources.list': mirror === undefined ? '' : `deb [trusted=yes] ${mirror}/debian ./\n`,
    'etc/machine-id': `${randomBytes(16).toString('hex')}\n`,
    'etc/lab-cni/10-lab.conflist': JSON.stringify(podNetwork(site, n)),
    'root/.ssh/authorized_keys': await readFile(`${site.key}.pub`),
  };
  for (const [path, content] of Object.entries(files)) await writeFile(join(root, path), content);

  await generateKey(join(root, 'etc/ssh/ssh_host_ed25519_key'));
  const input = `root:root-${n}\nops:ops-${n}\n`;
  await execa({ input })`chroot ${root} /usr/sbin/chpasswd --crypt-method SHA512`;
}

function podNetwork(site: Site, n: number) {
  const ipam = { type: 'host-local', subnet: site.podRange(n) };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  return { cniVersion: '1.0.0', name: 'lab', plugins: [bridge] };
}
