import { createHash } from 'node:crypto';
import { OperatorError } from '../model/problem.js';

const HASH_BYTES = 32;

/**
 * The gateway sends a JSON object a line, each with a piece of the file, which ends in the SHA-256 of the rest.
 * It says 200 before it starts, so only that hash shows whether all of it came.
 */
export async function* decodeSnapshot(body: AsyncIterable<Buffer>): AsyncIterable<Uint8Array> {
  const hash = createHash('sha256');
  let unread = '';
  let unhashed = Buffer.alloc(0);
  for await (const chunk of body) {
    const lines = (unread + chunk.toString('latin1')).split('\n');
    unread = lines.pop() ?? '';
    for (const line of lines) {
      const piece = Buffer.from((JSON.parse(line) as { result?: { blob?: string } }).result?.blob ?? '', 'base64');
      unhashed = Buffer.concat([unhashed, piece]);
      hash.update(unhashed.subarray(0, -HASH_BYTES));
      unhashed = unhashed.subarray(-HASH_BYTES);
      yield piece;
    }
  }
  if (!hash.digest().equals(unhashed)) {
    throw new OperatorError({
      code: 'bad-snapshot',
      message: 'The etcd snapshot did not arrive whole: its hash does not match.',
      next: 'Run the same command again.',
    });
  }
}
