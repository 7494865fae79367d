import type { ImageFile } from '../model/image.js';
import type { Runner } from './exec/runner.js';
import { script } from './exec/script.js';

export interface ListedFile extends ImageFile {
  /** Only of a small file. */
  readonly content?: Buffer;
}

const SMALL_BYTES = 256 * 1024;
const CHUNK_BYTES = 8 * 2 ** 20;
const LIST_MS = 600_000;
const TYPES = { f: 'file', d: 'directory', l: 'symlink' } as const;
const ENTRY = /([fdl]) ([0-7]+) (\d+) ([\da-f]{64})?\0([^\0]+)\0([^\0]*)\0/g;

/** Reads files from a host. */
export class FileReader {
  constructor(private readonly runner: Runner) {}

  /** Nothing if there is no such folder. The files may be written on another host, so no path leaves the folder. */
  async list(folder: string, leftOut: readonly [string, ...string[]]): Promise<ListedFile[]> {
    const listing = script(['read-folder'], { folder, left_out: leftOut, small_bytes: SMALL_BYTES }, 'list_folder');
    const output = await this.runner.run(`Reading ${folder}`, listing, { timeoutMs: LIST_MS });
    return [...output.matchAll(ENTRY)].flatMap(([, letter, mode = '', bytes, sha256, path = '', rest = '']) => {
      if (path.split('/').some((name) => ['', '.', '..'].includes(name))) return [];
      const type = TYPES[letter as keyof typeof TYPES];
      const entry: ListedFile = { path, type, mode: Number.parseInt(mode, 8) & 0o777, size: 0 };
      if (type !== 'file') return type === 'symlink' ? { ...entry, linkTarget: rest } : entry;
      const size = Number(bytes);
      return { ...entry, size, sha256, ...(size <= SMALL_BYTES && { content: Buffer.from(rest, 'base64') }) };
    });
  }

  async *read(path: string, bytes: number): AsyncIterable<Buffer> {
    for (let index = 0; index * CHUNK_BYTES < bytes; index++) {
      const chunk = script(['read-folder'], { path, index, chunk_bytes: CHUNK_BYTES }, 'read_chunk');
      yield Buffer.from(await this.runner.run(`Reading ${path}`, chunk), 'base64');
    }
  }
}
