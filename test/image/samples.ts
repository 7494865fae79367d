import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
  for (const name of ['DOCKER_CONFIG', 'XDG_RUNTIME_DIR', 'XDG_CONFIG_HOME']) vi.stubEnv(name, root);
  vi.stubEnv('REGISTRY_AUTH_FILE', undefined);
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

/** An archive that says what its image is called, as one from `sealos save` does. */
export async function namedArchive(layers: readonly (Entry[] | Buffer)[], name: string, config: Config = {}) {
  const layout = await layoutOf(layers, config);
  const index = JSON.parse(readFileSync(join(layout, 'index.json'), 'utf8'));
  index.manifests[0].annotations = { 'org.opencontainers.image.ref.name': name };
  writeFileSync(join(layout, 'index.json'), JSON.stringify(index));
  return archiveOf(layout);
}
