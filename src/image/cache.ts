import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, ignoreMissing } from '../util/error-code.js';
import { digestOf, hexOf, sha256 } from './digest.js';

const THIS_MACHINE = sha256(hostname()).slice(0, 8);

/**
 * The folder in which images are kept. Everything is made as a draft of one process and published by a rename, under a
 * name that follows from its content. So a kill leaves nothing half-made in view, and two processes need no lock.
 */
export class Cache {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = resolve(folder);
  }

  blobPath(digest: string): string {
    return join(this.folder, 'blobs', hexOf(digest));
  }

  unpackedPath(digest: string): string {
    return join(this.folder, 'unpacked', hexOf(digest));
  }

  hasBlob(digest: string): boolean {
    return existsSync(this.blobPath(digest));
  }

  /** For manifests and configs, which are small. One that was damaged on disk counts as missing. */
  async readBlob(digest: string): Promise<Buffer | undefined> {
    const content = await readFile(this.blobPath(digest)).catch(ignoreMissing);
    return content !== undefined && digestOf(content) === digest ? content : undefined;
  }

  async writeBlob(content: Buffer | string): Promise<string> {
    const digest = digestOf(content);
    await write(this.blobPath(digest), content);
    return digest;
  }

  /** The digest that a tag or an archive stood for when it was last read. */
  recall(name: string): Promise<string | undefined> {
    return readFile(join(this.folder, 'names', sha256(name)), 'utf8').catch(ignoreMissing);
  }

  remember(name: string, digest: string): Promise<void> {
    return write(join(this.folder, 'names', sha256(name)), digest);
  }

  /** A path that is the caller's alone. What a dead process left of the same job is there, to be resumed. */
  async draft(job: string): Promise<string> {
    const drafts = join(this.folder, 'drafts');
    await makeFolder(drafts);
    const path = join(drafts, [job, THIS_MACHINE, process.pid, randomBytes(6).toString('hex')].join('.'));
    const abandoned = (await readdir(drafts)).find((name) => isAbandoned(name, job));
    if (abandoned !== undefined) await rename(join(drafts, abandoned), path).catch(ignoreMissing);
    return path;
  }

  /** Lends `work` an empty folder, from which it can publish. */
  async withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = await this.draft('scratch');
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder);
    try {
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async publish(draft: string, path: string): Promise<void> {
    await makeFolder(dirname(path));
    await rename(draft, path).catch((error: unknown) => {
      const anotherWasFirst = codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST';
      if (!anotherWasFirst) throw error;
    });
  }
}

async function write(path: string, content: Buffer | string): Promise<void> {
  await makeFolder(dirname(path));
  await writeFileAtomic(path, content);
}

/** Images from a private registry stay private. */
async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

function isAbandoned(name: string, wantedJob: string): boolean {
  const [job, machine, pid] = name.split('.');
  if (job !== wantedJob || machine !== THIS_MACHINE) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
