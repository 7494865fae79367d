import type { Cache } from './cache.js';
import { hexOf } from './digest.js';
import { malformed } from './errors.js';
import { fileInMemory, type TreeFile } from './file-tree.js';
import { fieldsOf, parseJson, textOf } from './json.js';
import { architectureError, chooseManifest, type Descriptor, parseManifest } from './manifest.js';
import type { RegistryOptions } from './registry/options.js';
import { RegistrySource } from './registry/source.js';
import { tarOf } from './tar-stream.js';

const OCI_TYPES = {
  index: 'application/vnd.oci.image.index.v1+json',
  image: 'application/vnd.oci.image.manifest.v1+json',
};

/**
 * One architecture of a container image, as an OCI archive that `ctr images import` takes. It gets the given `name`,
 * whichever registry `reference` is in. The same image always gives the same bytes.
 */
export async function exportImage(
  { reference, name, architecture }: Readonly<Record<'reference' | 'name' | 'architecture', string>>,
  cache: Cache,
  options: RegistryOptions,
): Promise<AsyncIterable<Buffer>> {
  const source = new RegistrySource(reference, cache, options);
  const readManifest = async (digest: string): Promise<Descriptor & { parsed: ReturnType<typeof parseManifest> }> => {
    const content =
      (await cache.readBlob(digest)) ?? (await source.fetchManifest(digest).then(() => cache.readBlob(digest)));
    if (content === undefined) throw malformed(reference, `${digest} is damaged`);
    const parsed = parseManifest(content, reference);
    // OCI's formats need not state their type.
    const mediaType = textOf(fieldsOf(parseJson(content)).mediaType) ?? OCI_TYPES[parsed.kind];
    return { digest, size: content.length, mediaType, parsed };
  };

  const root = await readManifest(await source.resolve());
  const own =
    root.parsed.kind === 'index'
      ? await readManifest(chooseManifest(root.parsed, architecture, reference).digest)
      : root;
  if (own.parsed.kind !== 'image') throw malformed(reference, 'its indexes are nested');
  const { config, layers } = own.parsed;
  for (const blob of [config, ...layers]) if (!cache.hasBlob(blob.digest)) await source.fetchBlob(blob);
  const built = textOf(fieldsOf(parseJson((await cache.readBlob(config.digest)) ?? Buffer.of())).architecture);
  if (built !== undefined && built !== architecture)
    throw architectureError(reference, architecture, [`linux/${built}`]);

  // A pod that names a digest names that of the index, so the host must have the index too.
  const top = name.includes('@') ? root : own;
  const { digest, size, mediaType } = top;
  const manifests = [{ digest, size, mediaType, annotations: { 'io.containerd.image.name': name } }];
  const blobs = new Map([top, own, config, ...layers].map((blob) => [blob.digest, blob]));
  return tarOf([
    fileInMemory('oci-layout', JSON.stringify({ imageLayoutVersion: '1.0.0' }), 0o644),
    fileInMemory('index.json', JSON.stringify({ schemaVersion: 2, manifests }), 0o644),
    ...[...blobs.values()].map((blob): TreeFile => {
      const path = `blobs/sha256/${hexOf(blob.digest)}`;
      return { path, type: 'file', mode: 0o644, size: blob.size, content: cache.blobPath(blob.digest) };
    }),
  ]).open();
}
