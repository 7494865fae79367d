import { lstat, mkdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hexOf } from '../../../src/image/digest.js';
import type { Build } from '../cache.js';
import { inRootfs } from '../recipe/rootfs.js';

/** Each image's full name, with the digest of its manifest. */
export type ContainerImages = ReadonlyMap<string, string>;

const contentStore = 'var/lib/containerd/io.containerd.content.v1.content/blobs/sha256';

export async function preloadedImages(rootfs: string): Promise<ContainerImages> {
  const listing = await inRootfs(rootfs, await readFile(join(import.meta.dirname, 'list-preloaded.sh'), 'utf8'));
  return new Map([...listing.matchAll(/^(\S+\/\S+) (sha256:\S+)$/gm)].map(([, name, digest]) => [name!, digest!]));
}

/** Links the programs that a bare host lacks into `folder`. */
export async function stagePrograms(folder: string, { rootfs, kubectl }: Build): Promise<void> {
  const programs = {
    bin: ['kubeadm', 'kubelet', 'kubectl'].map((name) => join(dirname(kubectl), name)),
    'cri/bin': ['bin/containerd', 'bin/containerd-shim-runc-v2', 'sbin/runc'].map((path) => join(rootfs, 'usr', path)),
    'cri/cni': ['bridge', 'host-local', 'loopback', 'portmap'].map((name) => join(rootfs, 'usr/lib/cni', name)),
  };
  for (const [place, paths] of Object.entries(programs)) {
    for (const path of paths) await linkTo(path, join(folder, place, path.split('/').at(-1)!));
  }
  await linkTo('/usr/bin/docker-registry', join(folder, 'cri/registry'));
  await linkTo(process.execPath, join(folder, 'cri/shim/node'));
}

/** Lays images out in `folder`/registry as Docker Distribution stores them, named without their source registry. */
export async function stageRegistry(folder: string, rootfs: string, images: ContainerImages): Promise<void> {
  const storage = join(folder, 'registry/docker/registry/v2');
  for (const [name, digest] of images) {
    const [, repository = '', tag = ''] = /^[^/]+\/(.+):([^:]+)$/.exec(name) ?? [];
    const record = async (place: string, target: string) => {
      await mkdir(join(storage, 'repositories', repository, place), { recursive: true });
      await writeFile(join(storage, 'repositories', repository, place, 'link'), target);
    };
    const { config, layers } = JSON.parse(await readFile(await blobIn(rootfs, digest), 'utf8'));
    const parts: string[] = [config, ...layers].map((part) => part.digest);

    for (const blob of [digest, ...parts]) {
      const hex = hexOf(blob);
      await linkTo(await blobIn(rootfs, blob), join(storage, 'blobs/sha256', hex.slice(0, 2), hex, 'data'));
    }
    for (const part of parts) await record(`_layers/sha256/${hexOf(part)}`, part);
    await record(`_manifests/revisions/sha256/${hexOf(digest)}`, digest);
    await record(`_manifests/tags/${tag}/index/sha256/${hexOf(digest)}`, digest);
    await record(`_manifests/tags/${tag}/current`, digest);
  }
}

/** The store's large blobs are links that are absolute within the root file system. */
async function blobIn(rootfs: string, digest: string): Promise<string> {
  const path = join(rootfs, contentStore, hexOf(digest));
  return (await lstat(path)).isSymbolicLink() ? join(rootfs, await readlink(path)) : path;
}

async function linkTo(target: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await symlink(target, path);
}
