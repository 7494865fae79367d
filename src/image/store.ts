import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { ImageInfo, ImageProgress } from '../model/image.js';
import { messageOf, OperatorError, problemOf } from '../model/problem.js';
import { codeOf } from '../util/error-code.js';
import { ArchiveSource } from './archive.js';
import { Cache } from './cache.js';
import { describeImage } from './describe.js';
import { isDigest } from './digest.js';
import { imageError, malformed } from './errors.js';
import type { FileTree } from './file-tree.js';
import { fieldsOf, type JsonObject, parseJson, textsOf } from './json.js';
import { loadArchive, type LoadedImage } from './load.js';
import {
  checkLayers,
  chooseManifest,
  type Descriptor,
  type Manifest,
  ociArchitecture,
  parseManifest,
} from './manifest.js';
import { archivePath, localNames, parseReference, tagKey } from './reference.js';
import type { RegistryOptions } from './registry/options.js';
import { RegistrySource } from './registry/source.js';
import { SealosStoreSource } from './sealos-store.js';
import type { ImageSource } from './source.js';
import { flatten, readFlattened } from './unpack/flatten.js';

export interface ImageStoreOptions extends RegistryOptions {
  /** Made if it is missing. Any number of processes may share it. */
  readonly cacheFolder: string;
  readonly onProgress?: (progress: ImageProgress) => void;
}

export interface UnpackedImage {
  readonly info: ImageInfo;
  /** The flattened layers, in the cache. Read it, and never change it. Modes are in `files`, not on disk. */
  readonly folder: string;
  readonly files: FileTree;
  /** Its files come from a host, with their Configs applied and their templates rendered. */
  readonly isRendered?: boolean;
}

type Resolved = Readonly<{ digest: string; manifest: Manifest; config: JsonObject; names: readonly string[] }>;

const PARALLEL_DOWNLOADS = 3;
const MAX_INDEX_DEPTH = 4;

/** Gets cluster images from registries, archives and sealos's store, through a cache, which needs no network. */
export class ImageStore {
  readonly cache: Cache;
  /** Where each image that was inspected came from, by its digest. */
  private readonly sources = new Map<string, ImageSource>();
  private readonly unpacking = new Map<string, Promise<Omit<UnpackedImage, 'info'>>>();

  constructor(private readonly options: ImageStoreOptions) {
    this.cache = new Cache(options.cacheFolder);
  }

  /** Downloads no layer. `architecture` is the host's, as OCI or `uname -m` spells it. */
  async inspect(reference: string, architecture: string): Promise<ImageInfo> {
    const local = await this.inspectLocal(reference, architecture);
    return local ?? this.inspectFrom(this.sourceOf(reference), reference, architecture);
  }

  /** Undefined unless it is on this machine, or has been pulled before. */
  async inspectLocal(reference: string, architecture: string): Promise<ImageInfo | undefined> {
    const source = await this.findLocalSource(reference).catch((error: unknown) => this.explain(error, reference));
    try {
      return source && (await this.inspectFrom(source, reference, architecture));
    } catch (error) {
      // sealos keeps one architecture of a name, and its registry may have more.
      if (source instanceof SealosStoreSource && problemOf(error).code === 'image-architecture') return undefined;
      throw error;
    }
  }

  load(path: string, name?: string): Promise<LoadedImage[]> {
    return loadArchive(path, name, this.cache).catch((error: unknown) => this.explain(error, path));
  }

  /** Gets exactly the image that was inspected, even if its tag has moved. Calls for one image share the work. */
  async unpack(info: ImageInfo): Promise<UnpackedImage> {
    let work = this.unpacking.get(info.digest);
    if (work === undefined) {
      work = this.unpackAfresh(info).catch((error: unknown) => {
        this.unpacking.delete(info.digest);
        return this.explain(error, info.reference);
      });
      this.unpacking.set(info.digest, work);
    }
    return { info, ...(await work) };
  }

  private async inspectFrom(source: ImageSource, reference: string, architecture: string): Promise<ImageInfo> {
    const wanted = { reference, architecture: ociArchitecture(architecture) };
    const { digest, manifest, config, names } = await source
      .resolve()
      .then((root) => this.read(source, { ...wanted, digest: root }))
      .catch((error: unknown) => this.explain(error, reference));
    this.sources.set(digest, source);
    return describeImage({ ...wanted, digest, names }, manifest, config);
  }

  private async unpackAfresh(info: ImageInfo): Promise<Omit<UnpackedImage, 'info'>> {
    const { reference, digest } = info;
    const cached = await readFlattened(this.cache, digest);
    if (cached !== undefined) return cached;

    const source = this.sources.get(digest) ?? this.sourceOf(reference);
    const { manifest, config } = await this.read(source, info);
    await this.download(source, manifest.layers, reference);
    const diffIds = textsOf(fieldsOf(config.rootfs).diff_ids);
    const image = { reference, digest, layers: manifest.layers, diffIds };
    return flatten(this.cache, image, (doneBytes) => this.report(reference, 'unpack', doneBytes, info.size));
  }

  /** Follows indexes down to the manifest for the architecture. */
  private async read(
    source: ImageSource,
    from: Pick<ImageInfo, 'reference' | 'digest' | 'architecture'>,
  ): Promise<Resolved> {
    const { reference, architecture } = from;
    const document = async (digest: string, fetch: () => Promise<void>): Promise<Buffer> => {
      const content = (await this.cache.readBlob(digest)) ?? (await fetch().then(() => this.cache.readBlob(digest)));
      if (content === undefined) throw malformed(reference, `${digest} is damaged`);
      return content;
    };

    let { digest } = from;
    const names: string[] = [];
    for (let depth = 0; depth < MAX_INDEX_DEPTH; depth++) {
      const manifest = parseManifest(await document(digest, () => source.fetchManifest(digest)), reference);
      if (manifest.kind === 'image') {
        checkLayers(manifest, reference);
        const config = parseJson(await document(manifest.config.digest, () => source.fetchBlob(manifest.config)));
        if (config === undefined) throw malformed(reference, 'its config is not JSON');
        return { digest, manifest, config: fieldsOf(config), names };
      }
      digest = chooseManifest(manifest, architecture, reference).digest;
      names.push(...manifest.manifests.flatMap((each) => (each.digest === digest && each.name) || []));
    }
    throw malformed(reference, 'its indexes are nested too deeply');
  }

  private async download(source: ImageSource, layers: readonly Descriptor[], reference: string): Promise<void> {
    const distinct = new Map(layers.map((layer) => [layer.digest, layer]));
    const missing = [...distinct.values()].filter(({ digest }) => !this.cache.hasBlob(digest));
    const totalBytes = missing.reduce((sum, { size }) => sum + size, 0);
    const limit = pLimit(PARALLEL_DOWNLOADS);
    let doneBytes = 0;

    const fetch = (layer: Descriptor): Promise<void> => {
      let counted = 0;
      return source.fetchBlob(layer, (bytes) => {
        doneBytes += bytes - counted;
        counted = bytes;
        this.report(reference, 'download', doneBytes, totalBytes);
      });
    };
    // Nothing is left running behind a failure, and what did arrive is kept.
    const outcomes = await Promise.allSettled(missing.map((layer) => limit(fetch, layer)));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** What was pulled or loaded comes before sealos's store. */
  private async findLocalSource(reference: string): Promise<ImageSource | undefined> {
    const path = archivePath(reference);
    if (path !== undefined) return existsSync(path) ? this.sourceOf(reference) : undefined;
    if (this.options.refresh) return undefined;
    const { version } = parseReference(reference);
    if (isDigest(version) && this.cache.hasBlob(version)) return this.sourceOf(reference);
    for (const name of localNames(reference)) {
      if (isDigest(await this.cache.recall(tagKey(name)))) return this.sourceOf(name);
    }
    return SealosStoreSource.find(reference, this.cache);
  }

  private sourceOf(reference: string): ImageSource {
    const path = archivePath(reference);
    if (path === undefined) return new RegistrySource(reference, this.cache, this.options);
    return new ArchiveSource(path, this.cache, (done, total) => this.report(reference, 'read-archive', done, total));
  }

  private report(reference: string, phase: ImageProgress['phase'], doneBytes: number, totalBytes: number): void {
    this.options.onProgress?.({ reference, phase, doneBytes, totalBytes });
  }

  private explain(error: unknown, reference: string): never {
    if (error instanceof OperatorError || codeOf(error) === undefined) throw error;
    const next = `Check the free space and the permissions of ${this.cache.folder}. It is safe to delete.`;
    throw imageError('image-cache', `Could not store ${reference}: ${messageOf(error)}`, next, error);
  }
}
