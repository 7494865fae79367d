import { mkdir, open, readFile, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { OperatorError, type Problem } from '../model/problem.js';
import { ignoreMissing } from '../util/error-code.js';

export const PRIVATE_FILE = 0o600;

const REASONS: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file is larger than this disk or this process allows',
  EROFS: 'the file system is read-only',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a file is in the place of one of its folders',
  EIO: 'the disk reports an I/O error',
};

/** The reason in plain words, if the error comes from the local disk. */
export function describeFileError(error: unknown): string | undefined {
  return REASONS[(error as NodeJS.ErrnoException | undefined)?.code ?? ''];
}

/** For the `catch` of any access to the state folder. Other errors pass through. */
export function cannotAccess(verb: 'read' | 'write', path: string): (error: unknown) => never {
  return (error) => {
    const reason = describeFileError(error);
    if (reason === undefined) throw error;
    const remedy = verb === 'read' ? 'Make it readable' : 'Make sure that the state folder is writable and has room';
    const problem: Problem = {
      code: `cannot-${verb}`,
      message: `Could not ${verb} ${path}: ${reason}.`,
      next: `${remedy}, and run the same command again.`,
    };
    throw new OperatorError(problem, { cause: error });
  };
}

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 })
    .catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT' || dirname(path) === path) throw error;
      // A recursive mkdir reports a read-only file system as ENOENT. A plain one gives the true cause.
      await makePrivateFolder(dirname(path));
      await mkdir(path, { mode: 0o700 });
    })
    .catch(cannotAccess('write', path));
}

/** After a crash or a power cut the file has either all of its old content or all of its new content. */
export async function writeDurably(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeFileAtomic(path, content, { mode: PRIVATE_FILE }).catch(cannotAccess('write', path));
  await syncFolder(dirname(path));
}

/** A new file survives a power cut only once its folder has been synced. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

export function readIfPresent(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(ignoreMissing).catch(cannotAccess('read', path));
}

/** Drops a last line that has no newline: a crash cut it off, so its write was never reported as done. */
export function completeLines(text: string | undefined): string[] {
  return text?.split('\n').slice(0, -1) ?? [];
}

/** Appends lines durably and in order. Lines that arrive during one sync share the next. */
export class LineLog {
  private file?: FileHandle;
  private queued: string[] = [];
  private flushed: Promise<void> = Promise.resolve();

  constructor(private readonly path: string) {}

  append(line: string): Promise<void> {
    if (this.queued.push(`${line}\n`) === 1)
      this.flushed = this.flushed.then(() => this.flush().catch(cannotAccess('write', this.path)));
    return this.flushed;
  }

  async close(): Promise<void> {
    await this.flushed.finally(() => this.file?.close());
  }

  private async flush(): Promise<void> {
    const lines = this.queued.splice(0);
    if (!this.file) {
      await makePrivateFolder(dirname(this.path));
      this.file = await open(this.path, 'a', PRIVATE_FILE);
      await syncFolder(dirname(this.path));
    }
    await this.file.appendFile(lines.join(''));
    await this.file.datasync();
  }
}
