import { constants } from 'node:fs';
import { copyFile, link, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ImageFile } from '../../model/image.js';
import { ignoreMissing } from '../../util/error-code.js';
import type { Cache } from '../cache.js';
import { digestOfFile } from '../digest.js';
import { imageError, malformed } from '../errors.js';
import type { FileTree } from '../file-tree.js';
import type { Descriptor } from '../manifest.js';
import { VirtualFolder } from '../virtual-folder.js';
import { applyLayer } from './apply-layer.js';
import { spoolTar } from './spool-tar.js';

type Flattened = Readonly<{ folder: string; files: FileTree }>;

interface LayeredImage {
  readonly reference: string;
  readonly digest: string;
  readonly layers: readonly Descriptor[];
  readonly diffIds: readonly string[];
}

const ROOT = 'root';
const LISTING = 'files.json';

export async function readFlattened(cache: Cache, digest: string): Promise<Flattened | undefined> {
  const listing = await readFile(join(cache.unpackedPath(digest), LISTING), 'utf8').catch(ignoreMissing);
  return listing === undefined ? undefined : locate(cache, digest, JSON.parse(listing) as ImageFile[]);
}

/** Turns cached layers into one folder, with a listing whose hashes were taken on the way. */
export function flatten(cache: Cache, image: LayeredImage, onBytes: (bytes: number) => void): Promise<Flattened> {
  const { reference, digest, layers, diffIds } = image;
  return cache.withScratch(async (spool) => {
    const folder = new VirtualFolder();
    let finishedBytes = 0;
    for (const [index, layer] of layers.entries()) {
      try {
        const options = { reference, onBytes: (bytes: number) => onBytes(finishedBytes + bytes) };
        const { members, diffId } = await spoolTar(cache.blobPath(layer.digest), spool, options);
        if (diffId !== diffIds[index]) throw malformed(reference, `layer ${index + 1} is not the one its config names`);
        applyLayer(folder, members, reference);
      } catch (error) {
        await discardIfDamaged(cache, layer, reference);
        throw error;
      }
      finishedBytes += layer.size;
    }

    const files = folder.list();
    const draft = join(spool, 'image');
    await materialise(files, spool, join(draft, ROOT));
    await writeFile(join(draft, LISTING), JSON.stringify(files), { flush: true });
    await cache.publish(draft, cache.unpackedPath(digest));
    return locate(cache, digest, files);
  });
}

/** Symlinks come last, so nothing is written through one, even where the file system ignores case. */
async function materialise(files: FileTree, spool: string, root: string): Promise<void> {
  await mkdir(root, { recursive: true });
  for (const { path, type, sha256 } of files) {
    if (type === 'directory') await mkdir(join(root, path), { recursive: true });
    if (sha256 === undefined) continue;
    const [from, to] = [join(spool, sha256), join(root, path)];
    // Some file systems have no hard links, and all limit their number.
    await link(from, to).catch(() => copyFile(from, to, constants.COPYFILE_EXCL));
  }
  for (const { path, linkTarget } of files) {
    if (linkTarget !== undefined) await symlink(linkTarget, join(root, path));
  }
}

function locate(cache: Cache, digest: string, listing: readonly ImageFile[]): Flattened {
  const folder = join(cache.unpackedPath(digest), ROOT);
  const files = listing.map((file) => (file.type === 'file' ? { ...file, content: join(folder, file.path) } : file));
  return { folder, files };
}

async function discardIfDamaged(cache: Cache, { digest }: Descriptor, reference: string): Promise<void> {
  if ((await digestOfFile(cache.blobPath(digest))) === digest) return;
  await rm(cache.blobPath(digest), { force: true });
  const message = `A layer of ${reference} was damaged in the cache, and has been discarded.`;
  throw imageError('image-cache', message, 'Run the same command again.');
}
