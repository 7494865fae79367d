import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { Header } from 'tar';
import * as z from 'zod';
import { CHUNK_BYTES } from '../image/digest.js';
import { fileInMemory, type TreeFile } from '../image/file-tree.js';
import { MAX_DOCUMENT_BYTES } from '../image/manifest.js';
import { tarOf } from '../image/tar-stream.js';
import { advice, muster } from '../model/advice.js';
import type { BundleContents } from '../model/bundle.js';
import { messageOf, OperatorError } from '../model/problem.js';
import type { LocalFile } from './local-file.js';

// A bundle is a plain tar file: `bundle.json`, which lists the contents, and then each file under its SHA-256 sum.

const FORMAT = 1;
const INDEX = 'bundle.json';
const BLOCK = 512;

const sum = z.string().regex(/^[\da-f]{64}$/);
const index = z.object({
  files: z.record(z.string(), sum),
  images: z.array(
    z.object({
      // It is printed, and is an argument of a command on the hosts.
      name: z.string().regex(/^\w[\w.:/@[\]-]*$/),
      architecture: z.string(),
      sha256: sum,
      mastersOnly: z.literal(true).optional(),
    }),
  ),
});

interface Extent {
  readonly start: number;
  readonly size: number;
}

export interface Bundle {
  readonly contents: BundleContents;
  /** The file with this sum. It throws at its end if the bytes do not have that sum. */
  readonly read: (sha256: string) => AsyncIterable<Buffer>;
}

export function bundleTar(contents: BundleContents, files: readonly LocalFile[]): AsyncIterable<Buffer> {
  const distinct = new Map(files.map((file) => [file.sha256, file]));
  const members = [...distinct.values()].map(({ path, sha256, bytes }): TreeFile => {
    return { path: sha256, type: 'file', mode: 0o644, size: bytes, content: path };
  });
  return tarOf([fileInMemory(INDEX, JSON.stringify({ format: FORMAT, ...contents }), 0o644), ...members]).open();
}

/** Reads only the index and the tar's headers, which is enough to find a copy that was cut short. */
export async function readBundle(path: string): Promise<Bundle> {
  const fail = (why: string): OperatorError =>
    new OperatorError({
      code: 'bad-bundle',
      message: `The bundle ${path} ${why}.`,
      next: advice`Copy it again, or make one with: ${muster('bundle', '-o', 'FILE')}`,
    });
  const { contents, extents } = await readIndex(path, fail).catch((error: unknown) => {
    throw error instanceof OperatorError ? error : fail(`cannot be read: ${messageOf(error)}`);
  });
  const sums = [...Object.values(contents.files), ...contents.images.map(({ sha256 }) => sha256)];
  if (!sums.every((each) => extents.has(each))) throw fail('is incomplete');

  async function* read(sha256: string): AsyncIterable<Buffer> {
    const { start = 0, size = 0 } = extents.get(sha256) ?? {};
    const hash = createHash('sha256');
    const chunks =
      size === 0 ? [] : createReadStream(path, { start, end: start + size - 1, highWaterMark: CHUNK_BYTES });
    for await (const chunk of chunks as AsyncIterable<Buffer>) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest('hex') !== sha256) throw fail('is damaged: a file in it does not have its SHA-256 sum');
  }
  return { contents, read };
}

async function readIndex(
  path: string,
  fail: (why: string) => OperatorError,
): Promise<{ contents: BundleContents; extents: Map<string, Extent> }> {
  const file = await open(path);
  try {
    const extents = await listMembers(file);
    const extent = extents.get(INDEX);
    if (!extent || extent.size > MAX_DOCUMENT_BYTES) throw fail('is not a file that muster bundle has written');
    const json: unknown = JSON.parse(String(await readAt(file, extent)));
    if (z.object({ format: z.number() }).parse(json).format > FORMAT) throw fail('was made by a newer muster');
    const parsed = index.safeParse(json);
    if (!parsed.success) throw fail('is damaged: its list of contents is not valid');
    return { contents: parsed.data, extents };
  } finally {
    await file.close();
  }
}

/** Those that are whole. */
async function listMembers(file: FileHandle): Promise<Map<string, Extent>> {
  const { size: fileSize } = await file.stat();
  const extents = new Map<string, Extent>();
  for (let start = BLOCK; start <= fileSize;) {
    const { cksumValid, path = '', size = 0 } = new Header(await readAt(file, { start: start - BLOCK, size: BLOCK }));
    if (!cksumValid || start + size > fileSize) break;
    extents.set(path, { start, size });
    start += BLOCK * (Math.ceil(size / BLOCK) + 1);
  }
  return extents;
}

async function readAt(file: FileHandle, { start, size }: Extent): Promise<Buffer> {
  return (await file.read(Buffer.alloc(size), 0, size, start)).buffer;
}
