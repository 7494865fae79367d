import { mkdir, open, readFile, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export const PRIVATE_FILE = 0o600;

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** After a crash or a power cut the file is the old one or the new one, whole. */
export async function writeDurably(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeFileAtomic(path, content, { mode: PRIVATE_FILE });
  await syncFolder(dirname(path));
}

/** A new name is durable only once its folder is. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

export async function unlessMissing<Result>(attempt: Promise<Result>): Promise<Result | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function readIfPresent(path: string): Promise<string | undefined> {
  return unlessMissing(readFile(path, 'utf8'));
}

/** A line that lacks its newline was cut off by a crash, before anything could depend on it. */
export function wholeLines(text: string | undefined): string[] {
  return text?.split('\n').slice(0, -1) ?? [];
}

/** Appends lines durably and in order. Lines that arrive during one sync share the next. */
export class LineLog {
  private file?: FileHandle;
  private queued: string[] = [];
  private flushed: Promise<void> = Promise.resolve();

  constructor(private readonly path: string) {}

  append(line: string): Promise<void> {
    if (this.queued.push(`${line}\n`) === 1) this.flushed = this.flushed.then(() => this.flush());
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
