import { isDigest } from './digest.js';
import { imageError, malformed, shown } from './errors.js';
import { fieldsOf, itemsOf, parseJson, textOf } from './json.js';

export interface Descriptor {
  readonly digest: string;
  readonly size: number;
  readonly mediaType: string;
  /** `linux/amd64`, in an index that says so. */
  readonly platform?: string;
  /** The image's name, in the index of an archive. */
  readonly name?: string;
}

type Blob = Pick<Descriptor, 'digest' | 'size'>;

export type Manifest = Readonly<{ kind: 'image'; config: Descriptor; layers: readonly Descriptor[] }>;
type Index = Readonly<{ kind: 'index'; manifests: readonly Descriptor[] }>;

export const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];

/** Manifests and configs are read into memory, so there is a limit to them. */
export const MAX_DOCUMENT_BYTES = 8 * 1024 * 1024;

const CONTAINERD_NAME = 'io.containerd.image.name';
const OCI_NAME = 'org.opencontainers.image.ref.name';

const UNAME_ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: 'amd64', aarch64: 'arm64', armv7l: 'arm' };

/** Accepts the spelling of `uname -m` too. */
export function ociArchitecture(architecture: string): string {
  return UNAME_ARCHITECTURES[architecture] ?? architecture;
}

/** Docker's formats and OCI's have the same fields, and OCI's need not state their media type. */
export function parseManifest(content: Buffer, reference: string): Manifest | Index {
  const { schemaVersion, manifests, config, layers } = fieldsOf(parseJson(content));
  const descriptor = (value: unknown): Descriptor => parseDescriptor(value, reference);
  if (schemaVersion !== 2) throw malformed(reference, 'its manifest is not JSON of schema version 2');
  if (manifests !== undefined) return { kind: 'index', manifests: itemsOf(manifests).map(descriptor) };

  const manifest: Manifest = { kind: 'image', config: descriptor(config), layers: itemsOf(layers).map(descriptor) };
  if (manifest.config.size > MAX_DOCUMENT_BYTES) throw malformed(reference, 'its config is too large');
  return manifest;
}

/** The manifest of an image whose layers are plain tars. */
export function plainManifest(config: Blob, layers: readonly Blob[]): string {
  const describe = (type: string, { digest, size }: Blob): Descriptor => ({
    mediaType: `application/vnd.oci.image.${type}`,
    digest,
    size,
  });
  return JSON.stringify({
    schemaVersion: 2,
    config: describe('config.v1+json', config),
    layers: layers.map((layer) => describe('layer.v1.tar', layer)),
  });
}

export function indexOf(entries: readonly Descriptor[]): string {
  const manifests = entries.map(({ platform, name, ...blob }) => {
    const [os, architecture] = platform?.split('/') ?? [];
    return { ...blob, platform: os && { os, architecture }, annotations: { [CONTAINERD_NAME]: name } };
  });
  return JSON.stringify({ schemaVersion: 2, manifests });
}

/** muster unpacks only these kinds of layer. An image that it merely passes on to a runtime may have any. */
export function checkLayers(manifest: Manifest, reference: string): void {
  for (const { mediaType } of manifest.layers) {
    if (mediaType.endsWith('zstd')) throw zstdError(reference);
    if (!/\.tar([.+]gzip)?$/.test(mediaType)) throw malformed(reference, `it has a layer of type ${shown(mediaType)}`);
  }
}

export function chooseManifest({ manifests }: Index, architecture: string, reference: string): Descriptor {
  const fitting = manifests.filter(({ platform }) => platform === `linux/${architecture}`);
  if (fitting[0] !== undefined) return fitting[0];

  const [unlabelled, ...others] = manifests.filter(({ platform }) => platform === undefined);
  if (others.some(({ digest }) => digest !== unlabelled?.digest)) {
    throw imageError(
      'image-ambiguous',
      `${reference} holds several images.`,
      `Load it, and name the image that you mean: muster load -i ${reference}`,
    );
  }
  if (unlabelled !== undefined) return unlabelled;
  const offered = manifests.flatMap(({ platform = '' }) => (platform.startsWith('unknown/') ? [] : [platform]));
  throw architectureError(reference, architecture, offered);
}

export function architectureError(reference: string, architecture: string, offered: readonly string[]): Error {
  return imageError(
    'image-architecture',
    `${reference} is built for ${shown(offered.join(', ')) || 'nothing'}, and the host needs linux/${architecture}.`,
    `Use an image that is built for ${architecture}.`,
  );
}

export function zstdError(reference: string): Error {
  return imageError(
    'image-zstd',
    `${reference} is compressed with zstd, and muster reads only gzip and plain tar.`,
    'Make a copy in gzip, for example with: skopeo copy --dest-compress-format gzip',
  );
}

function parseDescriptor(value: unknown, reference: string): Descriptor {
  const { digest, size, mediaType, platform, annotations } = fieldsOf(value);
  if (!isDigest(digest)) throw malformed(reference, 'its manifest has a digest that is not sha256');
  if (typeof size !== 'number' || !Number.isSafeInteger(size) || size < 0) {
    throw malformed(reference, `its manifest gives no size for ${digest}`);
  }
  const architecture = textOf(fieldsOf(platform).architecture);
  const os = textOf(fieldsOf(platform).os) ?? 'linux';
  // OCI's annotation may hold only a tag.
  const names = [CONTAINERD_NAME, OCI_NAME].flatMap((key) => textOf(fieldsOf(annotations)[key]) ?? []);
  const name = names.find((each) => /[/:]/.test(each));
  return { digest, size, mediaType: textOf(mediaType) ?? '', platform: architecture && `${os}/${architecture}`, name };
}
