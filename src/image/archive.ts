import { readFile, stat } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import type { Cache } from './cache.js';
import { isDigest } from './digest.js';
import { codeOf, imageError, malformed, shown } from './errors.js';
import { fieldsOf, itemsOf, parseJson, textOf, textsOf } from './json.js';
import { type Descriptor, MAX_DOCUMENT_BYTES } from './manifest.js';
import type { ImageSource } from './source.js';
import { spoolTar, type TarMember } from './unpack/spool-tar.js';

type Members = ReadonlyMap<string, TarMember>;

/** An OCI archive or a Docker archive. One pass moves all of it into the cache, since gzip allows no other order. */
export class ArchiveSource implements ImageSource {
  private imported?: Promise<string>;

  constructor(
    private readonly path: string,
    private readonly cache: Cache,
    private readonly onProgress: (doneBytes: number, totalBytes: number) => void,
  ) {}

  async resolve(): Promise<string> {
    const known = await this.cache.recall((await this.identify()).name);
    return isDigest(known) ? known : this.importOnce();
  }

  async fetchManifest(digest: string): Promise<void> {
    await this.importOnce();
    if (!this.cache.hasBlob(digest)) throw malformed(this.path, `${digest} is missing from the archive, or damaged`);
  }

  fetchBlob({ digest }: Descriptor): Promise<void> {
    return this.fetchManifest(digest);
  }

  /** The name changes whenever the file does. */
  private async identify(): Promise<{ name: string; size: number }> {
    const unreadable = (why: string): Error =>
      imageError(
        'image-archive',
        `Cannot read the image archive ${this.path}: ${why}.`,
        'Give the path of a tar file.',
      );
    const file = await stat(this.path).catch((error: unknown) => {
      throw unreadable(codeOf(error) === 'ENOENT' ? 'there is no such file' : (codeOf(error) ?? 'unknown error'));
    });
    if (!file.isFile()) throw unreadable('it is not a file');
    return { name: [resolve(this.path), file.ino, file.size, file.ctimeMs].join('\0'), size: file.size };
  }

  private importOnce(): Promise<string> {
    return (this.imported ??= this.cache.withScratch(async (spool) => {
      const { name, size } = await this.identify();
      const onBytes = (bytes: number): void => this.onProgress(bytes, size);
      const { members } = await spoolTar(this.path, spool, { reference: this.path, onBytes });
      const byPath = new Map(members.map((member) => [posix.normalize(member.path), member]));
      const root = await this.readRoot(byPath, spool);

      for (const hex of new Set(members.flatMap((member) => member.sha256 ?? []))) {
        await this.cache.publish(join(spool, hex), this.cache.blobPath(`sha256:${hex}`));
      }
      const digest = await this.cache.writeBlob(root);
      await this.cache.remember(name, digest);
      return digest;
    }));
  }

  private async readRoot(members: Members, spool: string): Promise<Buffer | string> {
    const root = members.get('index.json') ?? members.get('manifest.json');
    if (root?.sha256 === undefined || root.size > MAX_DOCUMENT_BYTES) {
      throw malformed(
        this.path,
        'it has neither the index.json of an OCI archive nor the manifest.json of a Docker one',
      );
    }
    const content = await readFile(join(spool, root.sha256));
    return members.has('index.json') ? content : this.convertDockerManifest(content, members);
  }

  /** A Docker archive names files where a manifest has digests. */
  private convertDockerManifest(content: Buffer, members: Members): string {
    const images = itemsOf(parseJson(content));
    if (images.length > 1) {
      throw imageError(
        'image-ambiguous',
        `${this.path} holds several images.`,
        'Save each image to an archive of its own.',
      );
    }
    const describe = (path: string, mediaType: string): Descriptor => {
      const found = members.get(posix.normalize(path));
      // `docker save` stores a repeated layer as a link to the first.
      const file = found?.type === 'symlink' ? members.get(posix.join(path, '..', found.linkTarget)) : found;
      const promised = /([0-9a-f]{64})\.json$/.exec(path)?.[1] ?? file?.sha256;
      if (file?.sha256 === undefined || file.sha256 !== promised) {
        throw malformed(this.path, `"${shown(path)}" is missing from the archive, or damaged`);
      }
      return { mediaType, digest: `sha256:${file.sha256}`, size: file.size };
    };
    const { Config, Layers } = fieldsOf(images[0]);
    return JSON.stringify({
      schemaVersion: 2,
      config: describe(textOf(Config) ?? '', 'application/vnd.oci.image.config.v1+json'),
      layers: textsOf(Layers).map((path) => describe(path, 'application/vnd.oci.image.layer.v1.tar')),
    });
  }
}
