import { OperatorError } from '../model/problem.js';
import { SnapshotHash } from '../model/snapshot-hash.js';

/**
 * The gateway sends one JSON object per line, each with a piece of the file. The file ends in the SHA-256 of the rest.
 * The status 200 comes before the data, so only that hash shows whether all of it arrived.
 */
export async function* decodeSnapshot(body: AsyncIterable<Buffer>): AsyncIterable<Uint8Array> {
  const hash = new SnapshotHash();
  let unread = '';
  for await (const chunk of untilBroken(body)) {
    const lines = (unread + chunk.toString('latin1')).split('\n');
    unread = lines.pop() ?? '';
    for (const line of lines) {
      const piece = Buffer.from((JSON.parse(line) as { result?: { blob?: string } }).result?.blob ?? '', 'base64');
      hash.add(piece);
      yield piece;
    }
  }
  if (hash.verified() === undefined) {
    throw new OperatorError({
      code: 'bad-snapshot',
      message: 'The etcd snapshot is incomplete: its member stopped sending, or its hash does not match.',
      next: 'Run the same command again.',
    });
  }
}

/** A member that freezes or dies just ends the stream early, which the hash shows. */
async function* untilBroken(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch {
    return;
  }
}
