import { readFile, stat } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { codeOf } from '../util/error-code.js';
import type { Cache } from './cache.js';
import { isDigest } from './digest.js';
import { imageError, malformed, shown } from './errors.js';
import { fieldsOf, itemsOf, parseJson, textOf, textsOf } from './json.js';
import { type Descriptor, indexOf, MAX_DOCUMENT_BYTES, plainManifest } from './manifest.js';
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
    return isDigest(known) ? known : this.importAll();
  }

  async fetchManifest(digest: string): Promise<void> {
    await this.importAll();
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

  /** Reads the file, whatever the cache has of it. Returns the digest of its index. */
  async load(): Promise<string> {
    await this.identify();
    return this.importAll();
  }

  private importAll(): Promise<string> {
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

  /** A Docker archive names files where a manifest has digests. Returns an index of its images. */
  private async convertDockerManifest(content: Buffer, members: Members): Promise<string> {
    const describe = (path: string): Pick<Descriptor, 'digest' | 'size'> => {
      const found = members.get(posix.normalize(path));
      // `docker save` stores a repeated layer as a link to the first.
      const file = found?.type === 'symlink' ? members.get(posix.join(path, '..', found.linkTarget)) : found;
      const promised = /([0-9a-f]{64})\.json$/.exec(path)?.[1] ?? file?.sha256;
      if (file?.sha256 === undefined || file.sha256 !== promised) {
        throw malformed(this.path, `"${shown(path)}" is missing from the archive, or damaged`);
      }
      return { digest: `sha256:${file.sha256}`, size: file.size };
    };
    const entries: Descriptor[] = [];
    for (const { Config, Layers, RepoTags } of itemsOf(parseJson(content)).map(fieldsOf)) {
      const manifest = plainManifest(describe(textOf(Config) ?? ''), textsOf(Layers).map(describe));
      const entry = { digest: await this.cache.writeBlob(manifest), size: manifest.length, mediaType: '' };
      const names = textsOf(RepoTags);
      entries.push(...(names.length > 0 ? names.map((name) => ({ ...entry, name })) : [entry]));
    }
    if (entries.length === 0) throw malformed(this.path, 'its manifest.json lists no image');
    return indexOf(entries);
  }
}
