import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { mountFreshRoot } from '../disk.js';
import type { Installation } from '../host.js';
import { networkSetup } from '../network.js';
import { Site } from '../site.js';

export const diskImage = (site: Site, n: number) => join(site.disk(n), 'disk.img');
export const swapImage = (site: Site, n: number) => join(site.disk(n), 'swap.img');

export function hasDiskImage(site: Site, n: number): boolean {
  return existsSync(diskImage(site, n));
}

/** A fresh installation on ext4, and a swap disk. Both are sparse files. */
export async function installDiskImage(site: Site, n: number, installation: Installation): Promise<void> {
  const root = await mountFreshRoot(site, n, installation);
  await writeFile(join(root, 'etc/network/lab'), `${networkSetup(site, n).join('\n')}\n`);

  await execa`truncate --size 256M ${swapImage(site, n)}`;
  await execa`mkswap ${swapImage(site, n)}`;
  const draft = `${diskImage(site, n)}.draft`;
  await execa`mke2fs -q -t ext4 -E lazy_itable_init=0 -d ${root} ${draft} 12G`;
  await execa`umount ${root}`;
  await rename(draft, diskImage(site, n));
}
