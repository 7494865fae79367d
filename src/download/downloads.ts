import { constants } from 'node:fs';
import { type FileHandle, open, rm, stat, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { Cache } from '../image/cache.js';
import { digestOfFile, hexOf, isDigest, sha256 } from '../image/digest.js';
import { readDocument, type RegistryResponse, send } from '../image/registry/http.js';
import type { RegistryOptions } from '../image/registry/options.js';
import { withRetries } from '../image/registry/retry.js';
import { notInBundle } from '../model/bundle.js';
import { OperatorError, Refusal } from '../model/problem.js';
import type { RemoteFile } from '../model/release.js';
import { type Bundle, readBundle } from './bundle-file.js';
import type { LocalFile } from './local-file.js';

export type DownloadListener = (doneBytes: number, totalBytes: number) => void;

export interface DownloadOptions extends Pick<RegistryOptions, 'caFile' | 'retryDelaysMs' | 'stallTimeoutMs'> {
  readonly cacheFolder: string;
  readonly mirror?: string;
  /** The path of a bundle. Every file then comes from it, and the network is never used. */
  readonly bundle?: string;
}

interface Download {
  readonly file: Promise<LocalFile>;
  readonly listeners: Set<DownloadListener>;
}

/** Brings files to the operator's machine: each once, checked, and resumed where an earlier run stopped. */
export class Downloads {
  /** Every file that has been fetched, by its URL. */
  readonly fetched = new Map<string, LocalFile>();
  readonly cache: Cache;
  private readonly started = new Map<string, Download>();

  constructor(private readonly options: DownloadOptions) {
    this.cache = new Cache(options.cacheFolder);
  }

  async fetch(remote: RemoteFile, listener: DownloadListener = () => {}): Promise<LocalFile> {
    const key = `${remote.url} ${remote.sha256}`;
    const download = this.started.get(key) ?? this.start(key, remote);
    download.listeners.add(listener);
    const file = await download.file.finally(() => download.listeners.delete(listener));
    this.fetched.set(remote.url, file);
    return file;
  }

  private start(key: string, remote: RemoteFile): Download {
    const listeners = new Set<DownloadListener>();
    const file = this.load(remote, (done, total) => listeners.forEach((each) => each(done, total))).catch((error) => {
      // `watch` keeps its session, and must be able to try again.
      this.started.delete(key);
      throw error instanceof OperatorError && error.problem.code.startsWith('image-')
        ? this.failed(remote.url, error.message)
        : error;
    });
    this.started.set(key, { file, listeners });
    return { file, listeners };
  }

  private async load(remote: RemoteFile, listener: DownloadListener): Promise<LocalFile> {
    if (this.options.bundle !== undefined) return this.extract(remote, await readBundle(this.options.bundle));
    const { url, sha256: pinned, sumUrl } = remote;
    const remembered = pinned ? `sha256:${pinned}` : sumUrl && (await this.cache.recall(url));
    if (isDigest(remembered) && (await this.isCached(remembered))) return this.describe(remembered);

    const expected = pinned ?? (sumUrl && (await this.readSum(sumUrl, url)));
    const digest = await this.download(url, expected, listener);
    await this.cache.remember(url, digest);
    return this.describe(digest);
  }

  private async extract({ url, sha256: pinned }: RemoteFile, { contents, read }: Bundle): Promise<LocalFile> {
    const sum = contents.files[url] ?? contents.images.find((image) => image.sha256 === pinned)?.sha256;
    if (sum === undefined || sum !== (pinned ?? sum)) throw new Refusal(notInBundle(url));
    return (await this.isCached(`sha256:${sum}`)) ? this.describe(`sha256:${sum}`) : this.store(read(sum));
  }

  /** Puts these bytes in the cache. */
  store(content: AsyncIterable<Buffer>): Promise<LocalFile> {
    return this.cache.withScratch(async (folder) => {
      const draft = join(folder, 'file');
      await writeFile(draft, content);
      const digest = await digestOfFile(draft);
      await this.cache.publish(draft, this.cache.blobPath(digest));
      return this.describe(digest);
    });
  }

  /** A file that was damaged on disk is downloaded again. */
  private async isCached(digest: string): Promise<boolean> {
    return this.cache.hasBlob(digest) && (await digestOfFile(this.cache.blobPath(digest))) === digest;
  }

  private async describe(digest: string): Promise<LocalFile> {
    const path = this.cache.blobPath(digest);
    return { path, sha256: hexOf(digest), bytes: (await stat(path)).size };
  }

  private async readSum(sumUrl: string, url: string): Promise<string> {
    const text = await withRetries(this.options, async () => String(await readDocument(await this.get(sumUrl))));
    const sum = findChecksum(text, posix.basename(url));
    if (sum === undefined) throw this.failed(sumUrl, `It has no SHA-256 sum for ${posix.basename(url)}.`);
    return sum;
  }

  /** Returns the digest. Only a file with a known sum is resumed, because nothing else would show a bad splice. */
  private async download(url: string, expected: string | undefined, listener: DownloadListener): Promise<string> {
    const draft = await this.cache.draft(expected ?? sha256(url));
    const file = await open(draft, constants.O_RDWR | constants.O_CREAT);
    let received = 0;
    const attempt = async (): Promise<string> => {
      if (expected === undefined) await file.truncate();
      const isResumed = (await file.stat()).size > 0;
      await this.append(url, file, (done, total) => listener((received = done), total));
      const digest = await digestOfFile(draft);
      if (hexOf(digest) === (expected ?? hexOf(digest))) return digest;
      await file.truncate();
      if (isResumed) return attempt();
      throw new OperatorError({
        code: 'bad-checksum',
        message: `${this.locate(url)} has the SHA-256 sum ${hexOf(digest)}, and not ${expected}. It was not used.`,
        next: 'Check the version, the mirror and any proxy on the way.',
      });
    };
    try {
      const digest = await withRetries(this.options, attempt, () => received);
      await this.cache.publish(draft, this.cache.blobPath(digest));
      return digest;
    } finally {
      if ((await file.stat()).size === 0) await rm(draft, { force: true });
      await file.close();
    }
  }

  private async append(url: string, file: FileHandle, listener: DownloadListener): Promise<void> {
    let { size: offset } = await file.stat();
    const response = await this.get(url, offset > 0 ? { range: `bytes=${offset}-` } : {});
    if (response.status === 416) return response.discard();
    if (response.status === 200) await file.truncate((offset = 0));
    const total = offset + Number(response.headers['content-length'] ?? 0);
    for await (const chunk of response.body) {
      await file.write(chunk, 0, chunk.length, offset);
      offset += chunk.length;
      listener(offset, Math.max(total, offset));
    }
  }

  private async get(url: string, headers: Record<string, string> = {}): Promise<RegistryResponse> {
    const response = await send({ url: new URL(this.locate(url)), headers }, this.options);
    if (response.status === 200 || (headers.range && [206, 416].includes(response.status))) return response;
    response.discard();
    throw this.failed(url, `The server answered ${response.status}.`);
  }

  /** A plain http URL is taken to be the site's own, and does not go through the mirror. */
  private locate(url: string): string {
    const { mirror } = this.options;
    return mirror === undefined || url.startsWith(`${mirror}/`) ? url : url.replace(/^https:\/\//, () => `${mirror}/`);
  }

  private failed(url: string, why: string): OperatorError {
    return new OperatorError({
      code: 'download-failed',
      message: `${this.locate(url)} could not be downloaded. ${why}`,
      next: 'Check the version, and that this machine can reach that address. It uses HTTPS_PROXY, NODE_EXTRA_CA_CERTS, and install.mirror in Settings.',
    });
  }
}

/** A checksum file has a bare sum, or lines of a sum and a name, which may be among those of a PGP signature. */
export function findChecksum(text: string, name: string): string | undefined {
  const lines = [...text.matchAll(/^([\da-f]{64})(?:[ \t]+\*?(\S+))?[ \t]*\r?$/gim)];
  return lines.find(([, , path]) => posix.basename(path ?? name) === name)?.[1]?.toLowerCase();
}
