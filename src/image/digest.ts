import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';

/** Large reads keep the cost of each chunk small beside that of its bytes. */
export const CHUNK_BYTES = 1024 * 1024;

/** Digests become file names, so none is used before it has passed this. */
export function isDigest(text: unknown): text is `sha256:${string}` {
  return typeof text === 'string' && /^sha256:[0-9a-f]{64}$/.test(text);
}

export function hexOf(digest: string): string {
  if (!isDigest(digest)) throw new TypeError('Expected a sha256 digest.');
  return digest.slice('sha256:'.length);
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export function digestOf(content: string | Uint8Array): string {
  return `sha256:${sha256(content)}`;
}

export async function digestOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunksOf(path)) hash.update(chunk);
  return `sha256:${hash.digest('hex')}`;
}

export function chunksOf(path: string): AsyncIterable<Buffer> {
  return createReadStream(path, { highWaterMark: CHUNK_BYTES });
}
