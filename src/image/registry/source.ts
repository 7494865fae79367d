import { constants } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import type { Cache } from '../cache.js';
import { digestOf, digestOfFile, hexOf, isDigest } from '../digest.js';
import { type Descriptor, MANIFEST_TYPES, parseManifest } from '../manifest.js';
import { tagKey } from '../reference.js';
import type { ImageSource } from '../source.js';
import { readDocument } from './http.js';
import type { RegistryOptions } from './options.js';
import { Repository } from './repository.js';
import { TransientError, withRetries } from './retry.js';

export class RegistrySource implements ImageSource {
  private readonly repository: Repository;

  constructor(
    private readonly reference: string,
    private readonly cache: Cache,
    private readonly options: RegistryOptions,
  ) {
    this.repository = new Repository(reference, options);
  }

  async resolve(): Promise<string> {
    const { version } = this.repository.name;
    if (isDigest(version)) return version;

    const tag = tagKey(this.reference);
    const known = this.options.refresh ? undefined : await this.cache.recall(tag);
    if (isDigest(known)) return known;
    const digest = await this.downloadManifest(version);
    await this.cache.remember(tag, digest);
    return digest;
  }

  async fetchManifest(digest: string): Promise<void> {
    await this.downloadManifest(digest);
  }

  async fetchBlob(blob: Descriptor, onBytes: (bytes: number) => void = () => {}): Promise<void> {
    const draft = await this.cache.draft(hexOf(blob.digest));
    const file = await open(draft, constants.O_RDWR | constants.O_CREAT);
    let received = 0;
    const attempt = async (): Promise<void> => {
      await this.downloadRest(blob, file, (bytes) => onBytes((received = bytes)));
      if ((await digestOfFile(draft)) === blob.digest) return;
      await file.truncate();
      throw this.mismatch(blob.digest);
    };
    try {
      await withRetries(this.options, attempt, () => received);
      await this.cache.publish(draft, this.cache.blobPath(blob.digest));
    } finally {
      if ((await file.stat()).size === 0) await rm(draft, { force: true });
      await file.close();
    }
  }

  private downloadManifest(version: string): Promise<string> {
    return withRetries(this.options, async () => {
      const response = await this.repository.get(`manifests/${version}`, { accept: MANIFEST_TYPES.join(', ') });
      const content = await readDocument(response);
      const promised = isDigest(version) ? version : response.headers['docker-content-digest'];
      if (isDigest(promised) && promised !== digestOf(content)) throw this.mismatch(promised);
      // A proxy's login page must not become what a tag stands for.
      parseManifest(content, this.reference);
      return this.cache.writeBlob(content);
    });
  }

  /** Adds what the file lacks. Whether the result is right is for the digest to say. */
  private async downloadRest(blob: Descriptor, file: FileHandle, onBytes: (bytes: number) => void): Promise<void> {
    let { size: offset } = await file.stat();
    if (offset >= blob.size) return onBytes(blob.size);

    const response = await this.repository.get(`blobs/${blob.digest}`, offset > 0 ? { range: `bytes=${offset}-` } : {});
    if (response.status === 416) return response.discard();
    if (response.status === 200) offset = 0;
    for await (const chunk of response.body) {
      if (offset + chunk.length > blob.size) return;
      await file.write(chunk, 0, chunk.length, offset);
      onBytes((offset += chunk.length));
    }
  }

  private mismatch(digest: string): TransientError {
    return new TransientError(
      `What ${this.repository.name.registry} sent for ${this.reference} does not match its digest, ${digest}.`,
      'Push the image again, and check any proxy on the way.',
    );
  }
}
