import { groupBy } from '../util/group.js';
import { ArchiveSource } from './archive.js';
import type { Cache } from './cache.js';
import { isDigest } from './digest.js';
import { imageError, malformed } from './errors.js';
import { type Descriptor, indexOf, parseManifest } from './manifest.js';
import { fullImageName, parseReference, tagKey } from './reference.js';

export interface LoadedImage {
  readonly name: string;
  readonly digest: string;
}

/** Puts an archive's images in the cache, as if each had been pulled under its name, or under `name` if one is given. */
export async function loadArchive(path: string, name: string | undefined, cache: Cache): Promise<LoadedImage[]> {
  if (name !== undefined && isDigest(parseReference(name).version))
    throw imageError('image-reference', `${name} has a digest, which cannot be chosen.`, 'Give NAME:TAG.');
  const root = await new ArchiveSource(path, cache, () => {}).load();
  const index = parseManifest((await cache.readBlob(root)) ?? Buffer.of(), path);
  const entries = index.kind === 'index' ? index.manifests : [];
  const unlabelled = new Set(entries.filter(({ platform }) => platform === undefined).map(({ digest }) => digest));
  if (name !== undefined && unlabelled.size > 1)
    throw imageError('image-ambiguous', `${path} holds several images.`, 'Leave --name out, and each keeps its own.');

  const named = entries.map((entry) => ({ ...entry, name: name ?? entry.name })).filter((entry) => entry.name);
  if (named.length === 0)
    throw imageError('image-archive', `${path} does not say what its image is called.`, 'Give it a name with --name.');
  const images = groupBy(named, (entry) => fullImageName(entry.name ?? ''));
  for (const entry of named) await requireWhole(entry, path, cache);

  const loaded: LoadedImage[] = [];
  for (const [fullName, manifests] of images) {
    // Several entries of one name are its architectures.
    const digest = manifests.length > 1 ? await cache.writeBlob(indexOf(manifests)) : (manifests[0]?.digest ?? root);
    await cache.remember(tagKey(fullName), digest);
    loaded.push({ name: fullName, digest });
  }
  return loaded;
}

/** A damaged file has another digest than its manifest gives, and so is missing. */
async function requireWhole({ digest }: Descriptor, path: string, cache: Cache): Promise<void> {
  const missing = (what: string): Error => malformed(path, `${what} is missing from the archive, or damaged`);
  const content = await cache.readBlob(digest);
  if (content === undefined) throw missing(digest);
  const manifest = parseManifest(content, path);
  if (manifest.kind === 'image') {
    const absent = [manifest.config, ...manifest.layers].find((blob) => !cache.hasBlob(blob.digest));
    if (absent) throw missing(absent.digest);
    return;
  }
  // `docker save` keeps an index whole, but only the architectures that were pulled.
  const present = manifest.manifests.filter((each) => cache.hasBlob(each.digest));
  if (present.length === 0) throw missing('every architecture');
  for (const each of present) await requireWhole(each, path, cache);
}
