import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LinkOptions } from './slow-link.js';

// Runs on the operator's side, until its input ends. It answers any input with the bytes sent to the hosts so far.

const {
  routes,
  roundTripMs = 0,
  megabits = Infinity,
}: LinkOptions & { routes: [number, string][] } = JSON.parse(process.argv[2]!);
/** What may be on its way in one connection, like a TCP window. */
const WINDOW_BYTES = 2 ** 21;

/** One direction of the link, which all connections share. */
class Wire {
  bytes = 0;
  private freeAt = 0;

  /** Returns the time at which so many bytes, sent now, have arrived. */
  carry(bytes: number): number {
    this.bytes += bytes;
    this.freeAt = Math.max(this.freeAt, performance.now()) + (bytes * 8) / (megabits * 1000);
    return this.freeAt + roundTripMs / 2;
  }
}

function forward(from: Socket, to: Socket, wire: Wire): void {
  let delivered = Promise.resolve();
  let underWay = 0;
  const deliver = (bytes: number, act: () => void) => {
    const due = wire.carry(bytes);
    delivered = delivered.then(async () => {
      if (due > performance.now()) await sleep(due - performance.now());
      act();
    });
  };
  from.on('data', (chunk: Buffer) => {
    if ((underWay += chunk.length) > WINDOW_BYTES) from.pause();
    deliver(chunk.length, () => to.write(chunk, () => (underWay -= chunk.length) <= WINDOW_BYTES && from.resume()));
  });
  from.on('error', () => undefined).on('close', () => deliver(0, () => to.destroySoon()));
}

const [up, down] = [new Wire(), new Wire()];
const listening = routes.map(([port, host]) => {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host, port: 22, noDelay: true });
    forward(near, far, up);
    forward(far, near, down);
  });
  return once(server.listen(port, '127.0.0.1'), 'listening');
});
await Promise.all(listening);
process.stdin.on('data', () => console.log(up.bytes)).on('end', () => process.exit());
