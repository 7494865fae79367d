import { createHash } from 'node:crypto';
import { closeSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { messageOf, OperatorError } from '../../model/problem.js';
import { CHUNK_BYTES, chunksOf } from '../digest.js';
import { malformed, shown } from '../errors.js';
import { LayerLimits } from '../layer-limits.js';
import { zstdError } from '../manifest.js';

export interface TarMember {
  /** As the archive has it, and so not to be trusted. */
  readonly path: string;
  readonly type: 'file' | 'directory' | 'symlink' | 'hardlink' | 'special';
  readonly mode: number;
  readonly size: number;
  readonly linkTarget: string;
  /** A file's content is in the spool under this name. */
  readonly sha256?: string;
}

interface SpooledTar {
  readonly members: readonly TarMember[];
  /** The digest of the tar without its compression. */
  readonly diffId: string;
}

type Options = Readonly<{ reference: string; onBytes: (bytesRead: number) => void }>;

const TYPES: Partial<Record<ReadEntry['type'], TarMember['type']>> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  Directory: 'directory',
  SymbolicLink: 'symlink',
  Link: 'hardlink',
};

/** Reads a plain or gzipped tar. Files are stored by their hash, so no name in the archive reaches the file system. */
export async function spoolTar(path: string, spool: string, { reference, onBytes }: Options): Promise<SpooledTar> {
  const magic = await magicOf(path);
  if (magic === '28b52ffd') throw zstdError(reference);

  const spooler = new Spooler(spool, reference);
  async function* counted(): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunksOf(path)) {
      yield chunk;
      onBytes((bytes += chunk.length));
    }
  }
  const read = (chunks: AsyncIterable<Buffer>): Promise<SpooledTar> => spooler.read(chunks);
  try {
    const isGzip = magic.startsWith('1f8b');
    return await (isGzip ? pipeline(counted, createGunzip({ chunkSize: CHUNK_BYTES }), read) : read(counted()));
  } catch (thrown) {
    // A pipeline reports that it was cut short, in place of the reason.
    const error = spooler.failure ?? thrown;
    if (error instanceof OperatorError || (error instanceof Error && 'syscall' in error)) throw error;
    throw malformed(reference, `a tar file in it cannot be read (${shown(messageOf(error))})`, error);
  }
}

/** The parser calls back while it is fed, and each write ends before the next begins, so memory stays at one chunk. */
class Spooler {
  failure: unknown;
  private readonly members: TarMember[] = [];
  private readonly tally = new LayerLimits();
  private openFile: number | undefined;

  constructor(
    private readonly spool: string,
    private readonly reference: string,
  ) {}

  async read(chunks: AsyncIterable<Buffer>): Promise<SpooledTar> {
    const hash = createHash('sha256');
    const parser = new Parser({ strict: true, brotli: false, zstd: false, onReadEntry: (entry) => this.take(entry) });
    let state: 'empty' | 'reading' | 'ended' = 'empty';
    parser.on('eof', () => (state = 'ended'));
    parser.on('ignoredEntry', ({ type }: ReadEntry) => parser.abort(new Error(`it has an entry of type ${type}`)));
    parser.on('error', (error: Error) => {
      throw error;
    });
    try {
      for await (const chunk of chunks) {
        hash.update(chunk);
        if (state === 'empty') state = 'reading';
        if (state === 'reading') parser.write(chunk);
      }
      if (state === 'reading') parser.end();
      return { members: this.members, diffId: `sha256:${hash.digest('hex')}` };
    } catch (error) {
      throw (this.failure = error);
    } finally {
      this.closeFile();
    }
  }

  private take(entry: ReadEntry): void {
    const { path, size, mode = 0o644, linkpath: linkTarget = '' } = entry;
    const member = { path, type: TYPES[entry.type] ?? 'special', mode: mode & 0o777, size, linkTarget };
    this.tally.add(member);
    this.tally.check(this.reference);
    if (member.type !== 'file') {
      this.members.push(member);
      entry.resume();
      return;
    }
    const draft = join(this.spool, 'draft');
    const file = (this.openFile = openSync(draft, 'w'));
    const hash = createHash('sha256');
    entry.on('end', () => {
      const sha256 = hash.digest('hex');
      this.closeFile();
      renameSync(draft, join(this.spool, sha256));
      this.members.push({ ...member, sha256 });
    });
    entry.on('data', (chunk: Buffer) => {
      hash.update(chunk);
      writeFileSync(file, chunk);
    });
  }

  private closeFile(): void {
    if (this.openFile !== undefined) closeSync(this.openFile);
    this.openFile = undefined;
  }
}

async function magicOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0);
    return buffer.toString('hex');
  } finally {
    await file.close();
  }
}
