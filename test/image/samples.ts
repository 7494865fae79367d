import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, vi } from 'vitest';
import { digestOf } from '../../src/image/digest.js';
import type { FileTree } from '../../src/image/file-tree.js';
import { ImageStore, type ImageStoreOptions, type UnpackedImage } from '../../src/image/store.js';
import { archiveOf, type Config, writeLayout } from '../../tools/lab/images/layout.js';
import { type Entry, tar } from './tars.js';

const root = mkdtempSync(join(tmpdir(), 'muster-image-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));
afterEach(() => vi.unstubAllEnvs());
beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('DOCKER_CONFIG', root);
});

export const newFolder = () => mkdtempSync(join(root, 'f'));
export const pathsOf = (tree: FileTree) => tree.filter(({ type }) => type !== 'directory').map(({ path }) => path);
export const failure = (code: string) => ({ problem: { code: `image-${code}` } });
export const rootfsLabels = { 'sealos.io.type': 'rootfs', 'sealos.io.version': 'v1beta1', version: 'v1.34.3' };

export function newStore(options: Partial<ImageStoreOptions> = {}): ImageStore {
  return new ImageStore({ cacheFolder: newFolder(), retryDelaysMs: [0, 0], ...options });
}

export async function layoutOf(layers: readonly (Entry[] | Buffer)[], config: Config = {}): Promise<string> {
  const folder = newFolder();
  const packed = layers.map((layer, index) => {
    const bytes = Buffer.isBuffer(layer) ? layer : tar(layer);
    writeFileSync(join(folder, `${index}`), bytes);
    return { path: join(folder, `${index}`), digest: digestOf(bytes), size: bytes.length };
  });
  await writeLayout(join(folder, 'layout'), config, packed);
  return join(folder, 'layout');
}

export async function pull(store: ImageStore, reference: string): Promise<UnpackedImage> {
  return store.unpack(await store.inspect(reference, 'x86_64'));
}

export async function imageOf(layers: readonly (Entry[] | Buffer)[], config: Config = {}): Promise<UnpackedImage> {
  return pull(newStore(), await archiveOf(await layoutOf(layers, config)));
}
