import { Duplex } from 'node:stream';
import type { ClientChannel } from 'ssh2';
import { quote } from '../model/shell.js';
import { discard, type Connection } from './connection.js';
import { onAbort } from './deadline.js';
import type { Endpoint } from './dial.js';
import { hostAndPort, lastWords, sshError } from './failures.js';
import { payload } from './launcher.js';
import { MarkFinder } from './marked-output.js';
import type { Session } from './session.js';

/** A TCP connection made from the host: by sshd, or by bash where sshd may not forward. */
export async function openTunnel(
  connection: Connection,
  to: Endpoint,
  takeSession: () => Promise<Session>,
  failed: AbortSignal,
): Promise<Duplex> {
  const forwarded = await connection.forward(to.address, to.port, failed);
  const channel = forwarded === 'prohibited' ? await relayThroughBash(await takeSession(), to) : forwarded;
  if (!(channel instanceof Error)) return asStream(channel, connection.lost);
  const why = lastWords(channel.message.replace('(SSH) Channel open failure:', ''));
  throw sshError(
    'tunnel-refused',
    `${connection.address} cannot connect to ${hostAndPort(to.address, to.port)}: ${why}`,
  );
}

async function relayThroughBash(session: Session, to: Endpoint): Promise<ClientChannel | Error> {
  await session.ready;
  const { channel, launcher } = session;
  const connected = new MarkFinder(launcher.mark);

  return new Promise((resolve) => {
    channel.removeAllListeners('data').on('data', (chunk: Buffer) => {
      const data = connected.skip(chunk);
      if (!connected.found) return;
      channel.removeAllListeners('data').pause().unshift(data);
      resolve(channel);
    });
    void session.ended.then(() => resolve(new Error(session.stderr.text())));
    channel.write(payload(relayScript(to, launcher.mark)));
  });
}

/** bash cannot close half of a socket, so the end of either direction ends both. */
function relayScript({ address, port }: Endpoint, connectedMark: string): string {
  return `exec 3<>${quote(`/dev/tcp/${address}/${port}`)} || exit
printf ${quote(connectedMark)}
exec 2>/dev/null
cat <&3 & reader=$!
{ cat; kill $reader; } <&0 >&3 &
wait $reader
kill $!`;
}

/** ssh2's channels cannot be destroyed as streams are, and report a lost connection as an orderly end. */
function asStream(channel: ClientChannel, lost: AbortSignal): Duplex {
  let stopListening = (): void => {};
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => channel.resume(),
    write: (chunk: Buffer, _encoding, done) => channel.write(chunk, done),
    final(done) {
      channel.end();
      done();
    },
    destroy(error, done) {
      stopListening();
      discard(channel);
      done(error);
    },
  });
  // The connection can be lost while nobody is listening.
  stream.on('error', () => {});
  // A write to a channel that has closed is never called back, and would hold the stream open.
  stream.once('end', () => channel.writableEnded && stream.destroy());
  channel.on('data', (chunk: Buffer) => stream.push(chunk) || channel.pause()).on('end', () => stream.push(null));
  stopListening = onAbort(lost, (reason) => stream.destroy(reason));
  return stream;
}
