import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildOnce, digestOfFolder } from '../cache.js';
import { installPackages, isInstalled } from '../requirements.js';
import type { StockBuild } from '../stock/build.js';
import { buildRootfs } from './recipe/rootfs.js';

/** `proxyTools` is a tree of the programs that kube-proxy's image needs on a kernel that has IPVS. */
export type VmBuild = Readonly<{ rootfs: string; proxyTools: string }>;

/** Builds virtual machines unless they are cached. They are kept inside the stock build, whose packages they install. */
export async function ensureVmBuild(stock: StockBuild): Promise<VmBuild> {
  if (!['qemu-system-x86_64', 'mke2fs', 'skopeo'].every(isInstalled)) {
    await installPackages(['qemu-system-x86', 'e2fsprogs', 'skopeo']);
  }
  const directory = join(dirname(stock.rootfs), `vm-${digestOfFolder(join(import.meta.dirname, 'recipe'))}`);
  const build = { rootfs: join(directory, 'rootfs'), proxyTools: join(directory, 'proxy-tools') };
  await buildOnce(directory, 'virtual machines', async () => {
    await buildRootfs(build.rootfs, stock.rootfs);
    await rename(join(build.rootfs, 'proxy-tools'), build.proxyTools);
  });
  return build;
}
