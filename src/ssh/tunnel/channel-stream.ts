import { Duplex } from 'node:stream';
import type { Channel } from '../connection.js';
import { onAbort } from '../deadline.js';

/** A channel as a socket: it can be destroyed, and a lost connection is an error instead of an orderly end. */
export function asStream(channel: Channel, lost: AbortSignal): Duplex {
  const { stdin, stdout } = channel;
  let stopListening = (): void => {};
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => stdout.resume(),
    // A far end that has gone is reported by the reading side, after what it said last.
    write: (chunk: Buffer, _encoding, done) => stdin.write(chunk, () => done()),
    final(done) {
      stdin.end();
      done();
    },
    destroy(error, done) {
      stopListening();
      channel.discard();
      done(error);
    },
  });
  // The connection can be lost while nobody is listening.
  stream.on('error', () => {});
  // A write to a channel that has closed is never called back, and would hold the stream open.
  stream.once('end', () => stdin.writableEnded && stream.destroy());
  stdout.on('data', (chunk: Buffer) => stream.push(chunk) || stdout.pause()).on('end', () => stream.push(null));
  stopListening = onAbort(lost, (reason) => stream.destroy(reason));
  return stream;
}
