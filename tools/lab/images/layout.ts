import { link, mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { digestOf, digestOfFile, hexOf } from '../../../src/image/digest.js';

export type Layer = Readonly<{ path: string; digest: string; size: number }>;
export type Config = Readonly<{
  Labels?: Record<string, string>;
  Env?: string[];
  Entrypoint?: string[];
  Cmd?: string[];
}>;

/** Packs a folder as a plain layer. Symlinks are followed, so a folder of links costs no copy. */
export async function packLayer(folder: string, path: string): Promise<Layer> {
  await execa`tar --create --dereference --sort=name --owner=0 --group=0 --mtime=2000-01-01 -f ${path} -C ${folder} .`;
  return { path, digest: await digestOfFile(path), size: (await stat(path)).size };
}

/** Writes an OCI layout of one image. The layers must be on the same file system. */
export async function writeLayout(layout: string, config: Config, layers: readonly Layer[]): Promise<void> {
  const blob = (digest: string) => join(layout, 'blobs/sha256', hexOf(digest));
  const document = async (kind: string, value: object) => {
    const text = JSON.stringify(value);
    await writeFile(blob(digestOf(text)), text);
    return { mediaType: mediaType(`${kind}.v1+json`), digest: digestOf(text), size: Buffer.byteLength(text) };
  };

  await mkdir(join(layout, 'blobs/sha256'), { recursive: true });
  for (const { path, digest } of layers) await link(path, blob(digest));
  const rootfs = { type: 'layers', diff_ids: layers.map(({ digest }) => digest) };
  const manifest = await document('manifest', {
    schemaVersion: 2,
    mediaType: mediaType('manifest.v1+json'),
    config: await document('config', { architecture: 'amd64', os: 'linux', config, rootfs }),
    layers: layers.map(({ digest, size }) => ({ mediaType: mediaType('layer.v1.tar'), digest, size })),
  });
  await writeFile(join(layout, 'oci-layout'), '{"imageLayoutVersion":"1.0.0"}');
  await writeFile(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
}

/** The layout as an OCI archive beside it, written on first use. */
export async function archiveOf(layout: string): Promise<string> {
  const archive = `${layout}.tar`;
  if (await stat(archive).catch(() => false)) return archive;
  const draft = join(dirname(layout), `draft-${crypto.randomUUID()}`);
  await execa`tar --create --file ${draft} --directory ${layout} .`;
  await rename(draft, archive);
  return archive;
}

function mediaType(suffix: string): string {
  return `application/vnd.oci.image.${suffix}`;
}
