import { Readable, type Writable } from 'node:stream';
import type { RunOptions } from '../../model/shell.js';

export type Input = Pick<RunOptions, 'stdin' | 'stdinLength'>;

/** Writes the input and ends the sink. Stops quietly if the sink closes first: a script need not read it all. */
export async function feed(sink: Writable, { stdin = '', stdinLength }: Input): Promise<void> {
  if (typeof stdin === 'string' || stdin instanceof Uint8Array) return void sink.end(stdin);
  let closed = false;
  let wake = (): void => {};
  sink.on('drain', () => wake());
  sink.once('close', () => {
    closed = true;
    wake();
  });

  let bytes = 0;
  for await (const chunk of stdin) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > (stdinLength ?? Infinity)) throw new RangeError(`The input is longer than ${stdinLength} bytes`);
    if (!closed && !sink.write(chunk)) await new Promise<void>((resolve) => (wake = resolve));
    if (closed) return;
  }
  if (bytes < (stdinLength ?? 0)) throw new RangeError(`The input ended after ${bytes} of ${stdinLength} bytes`);
  sink.end();
}

/** A stream may fail while its run waits for a session; `feed` reports that later. Returns the way to release it. */
export function holdInput({ stdin }: Input): () => void {
  if (!(stdin instanceof Readable)) return () => {};
  stdin.on('error', () => {});
  return () => void stdin.destroy();
}
