import { open } from 'node:fs/promises';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { Header, Pax } from 'tar';
import { CHUNK_BYTES } from './digest.js';
import { imageError, shown } from './errors.js';
import type { FileTree, TreeFile } from './file-tree.js';

interface TarStream {
  /** Exactly what `open` will yield, so that the receiver can tell a lost connection from the end. */
  readonly bytes: number;
  /** Each call starts afresh. Memory stays at a few megabytes. */
  open(): Readable;
}

const BLOCK = 512;
const END = Buffer.alloc(2 * BLOCK);
const TYPES = { file: 'File', directory: 'Directory', symlink: 'SymbolicLink' } as const;

/** Fixed, so that equal trees give equal tars. GNU tar warns of a time of zero, and of one in the host's future. */
const MTIME = new Date('2000-01-01T00:00:00Z');

/** A tar of the wanted files, owned by root. Their folders come along, and replace any symlink that a host has there. */
export function tarOf(tree: FileTree, isWanted: (file: TreeFile) => boolean = () => true): TarStream {
  const paths = new Set<string>();
  for (const file of tree.filter(isWanted)) {
    for (let path = file.path; path !== '.' && !paths.has(path); path = posix.dirname(path)) paths.add(path);
  }
  const files = tree.filter(({ path }) => paths.has(path));
  return {
    bytes: files.reduce((sum, file) => sum + headerOf(file).length + file.size + paddingOf(file), END.length),
    open: () => Readable.from(gathered(piecesOf(files)), { objectMode: false, highWaterMark: CHUNK_BYTES }),
  };
}

async function* piecesOf(files: FileTree): AsyncGenerator<Buffer> {
  for (const file of files) {
    yield headerOf(file);
    if (typeof file.content === 'string') yield* readExactly(file.content, file.size);
    else if (file.content !== undefined) yield file.content;
    yield END.subarray(0, paddingOf(file));
  }
  yield END;
}

/** Small pieces travel together, since each write to a connection has its cost. Large ones are not copied. */
async function* gathered(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let waiting: Buffer[] = [];
  let bytes = 0;
  for await (const piece of pieces) {
    if (bytes > 0 && bytes + piece.length > CHUNK_BYTES) {
      yield Buffer.concat(waiting);
      [waiting, bytes] = [[], 0];
    }
    if (piece.length >= CHUNK_BYTES) {
      yield piece;
    } else {
      waiting.push(piece);
      bytes += piece.length;
    }
  }
  yield Buffer.concat(waiting);
}

async function* readExactly(path: string, size: number): AsyncGenerator<Buffer> {
  const damaged = (cause?: unknown): never => {
    const message = `${shown(path)} has changed or gone since its image was unpacked.`;
    throw imageError('image-cache', message, 'Delete the image cache, and run the same command again.', cause);
  };
  const file = await open(path).catch(damaged);
  try {
    if ((await file.stat()).size !== size) damaged();
    for (let left = size; left > 0;) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES)));
      if (bytesRead === 0) damaged();
      left -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

function headerOf({ path, type, mode, size, linkTarget: linkpath }: TreeFile): Buffer {
  const block = Buffer.alloc(BLOCK);
  const header = new Header({ path, type: TYPES[type], mode, size, linkpath, uid: 0, gid: 0, mtime: MTIME });
  const needsPax = header.encode(block);
  return needsPax ? Buffer.concat([new Pax({ path, linkpath, size, mtime: MTIME }).encode(), block]) : block;
}

function paddingOf({ size }: TreeFile): number {
  return (BLOCK - (size % BLOCK)) % BLOCK;
}
