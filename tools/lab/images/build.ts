import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Build } from '../cache.js';
import { withLock } from '../lock.js';
import { busyboxImage } from '../recipe/images.js';
import { applicationConfig, greeterImage, patchConfig, rootfsConfig } from './configs.js';
import { type Layer, packLayer, writeLayout } from './layout.js';
import { preloadedImages, stagePrograms, stageRegistry } from './payload.js';

/** The folders of three OCI layouts. Push one with `Registry.push`, or get a tar file from `archiveOf`. */
export type ClusterImages = Readonly<{ rootfs: string; patch: string; application: string }>;

type Payload = Readonly<{ rootfs: Layer; application: Layer; pause: string }>;

/** Each hook and command appends its name to this file on its host. Nothing removes it. */
export const hookLog = '/var/log/lab-hooks.log';

/** Run with `lab.sh` on a fresh host, this leaves it without a container runtime, kubeadm and the kubelet. */
export const makeBareScript = readFileSync(join(import.meta.dirname, 'make-bare.sh'), 'utf8');

/** Cluster images for the lab's hosts, cached beside their build. A change to a script rebuilds only small layers. */
export async function ensureClusterImages(build: Build): Promise<ClusterImages> {
  const cache = join(dirname(build.rootfs), 'cluster-images');
  const payloadFolder = join(cache, `payload-${sourceDigest(/^(payload|layout|build|list-preloaded)\./)}`);
  const folder = join(cache, `images-${sourceDigest(/./)}`);

  await withLock(`${cache}.lock`, async () => {
    await once(payloadFolder, (draft) => writePayload(draft, build));
    const payload: Payload = JSON.parse(await readFile(join(payloadFolder, 'payload.json'), 'utf8'));
    const bulk = (layer: Layer): Layer => ({ ...layer, path: join(payloadFolder, layer.path) });

    await once(folder, async (draft) => {
      const images = [
        ['rootfs', rootfsConfig(build.kubernetes, payload.pause), [bulk(payload.rootfs)]],
        ['patch', patchConfig, []],
        ['application', applicationConfig, [bulk(payload.application)]],
      ] as const;
      for (const [name, config, below] of images) {
        const files = await packLayer(join(import.meta.dirname, name), join(draft, `${name}.layer`));
        await writeLayout(join(draft, name), config, [...below, files]);
      }
    });
  });
  return { rootfs: join(folder, 'rootfs'), patch: join(folder, 'patch'), application: join(folder, 'application') };
}

async function writePayload(folder: string, build: Build): Promise<void> {
  const images = await preloadedImages(build.rootfs);
  const pause = [...images.keys()].find((name) => name.includes('/pause:'));
  const busybox = images.get(busyboxImage);
  if (!pause || !busybox) throw new Error(`${build.rootfs} has no pause image, or no busybox image.`);

  await stagePrograms(join(folder, 'rootfs'), build);
  await stageRegistry(join(folder, 'rootfs'), build.rootfs, images);
  await stageRegistry(join(folder, 'application'), build.rootfs, new Map([[greeterImage, busybox]]));
  const pack = async (name: string): Promise<Layer> => ({
    ...(await packLayer(join(folder, name), join(folder, `${name}.layer`))),
    path: `${name}.layer`,
  });
  const payload: Payload = { rootfs: await pack('rootfs'), application: await pack('application'), pause };
  await writeFile(join(folder, 'payload.json'), JSON.stringify(payload));
}

async function once(folder: string, fill: (draft: string) => Promise<void>): Promise<void> {
  if (existsSync(folder)) return;
  const draft = `${folder}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  await fill(draft);
  await rename(draft, folder);
}

function sourceDigest(names: RegExp): string {
  const hash = createHash('sha256');
  for (const name of readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' }).sort()) {
    const path = join(import.meta.dirname, name);
    if (names.test(name) && statSync(path).isFile()) hash.update(`${name}\0`).update(readFileSync(path));
  }
  return hash.digest('hex').slice(0, 12);
}
