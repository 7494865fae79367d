import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeImages } from './images.js';
import { installKubernetes, stockImages } from './kubernetes.js';
import { buildRootfs, inRootfs } from './rootfs.js';

/** Fills `directory` with `kubernetes/bin` and with `rootfs`, which every host's disk starts from. */
export async function build(directory: string, version: string): Promise<void> {
  const rootfs = join(directory, 'rootfs');
  const bin = await installKubernetes(join(directory, 'kubernetes'), version);
  const stock = await stockImages(bin, version);

  await buildRootfs(rootfs, bin, stock('pause'));
  await writeImages(rootfs, bin, stock);
  await inRootfs(rootfs, await readFile(join(import.meta.dirname, 'preload.sh'), 'utf8'));

  // Users' hosts have none of these programs. Tests reach etcdctl in /opt/lab.
  await inRootfs(rootfs, 'mv /usr/bin/etcdctl /opt/lab/; rm /usr/bin/etcd /usr/bin/etcdutl /usr/sbin/haproxy');
}
