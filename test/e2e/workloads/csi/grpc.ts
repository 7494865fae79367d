import { once } from 'node:events';
import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';

/** A protobuf message by field number. Only strings are kept, which is all that a node plugin needs. */
export type Message = Record<number, string>;

export type Methods = Record<string, (request: Message) => Message | Promise<Message>>;

const FRAME_HEADER = 5;
const LENGTH_DELIMITED = 2;
const STATUS = { ok: 0, unimplemented: 12, internal: 13 };

/** Serves unary gRPC calls on a Unix socket, by the last part of their names. Returns how to stop. */
export async function serveGrpc(socket: string, methods: Methods) {
  const server = createServer();
  const sessions = new Set<{ destroy(): void }>();
  server.on('session', (session) => sessions.add(session.on('close', () => sessions.delete(session))));
  server.on('stream', async (stream, headers) => {
    // A power cut ends a call at any point.
    stream.on('error', () => undefined);
    const method = methods[headers[':path'].split('/').at(-1)];
    const answer = await buffer(stream)
      .then((frame) => method(decode(frame.subarray(FRAME_HEADER))))
      .catch(() => undefined);
    if (stream.destroyed) return;
    const status = answer ? STATUS.ok : method ? STATUS.internal : STATUS.unimplemented;
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': status }));
    stream.end(answer && frameOf(encode(answer)));
  });
  await once(server.listen(socket), 'listening');
  return () => {
    server.close();
    for (const session of sessions) session.destroy();
  };
}

function frameOf(body: Buffer) {
  const header = Buffer.alloc(FRAME_HEADER);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

/** For ASCII of under 128 bytes, whose length takes one byte. */
function encode(message: Message) {
  return Buffer.concat(
    Object.entries(message).map(([field, text]) =>
      Buffer.from([(Number(field) << 3) | LENGTH_DELIMITED, text.length, ...Buffer.from(text)]),
    ),
  );
}

function decode(bytes: Buffer) {
  const message: Message = {};
  let at = 0;
  const varint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * varint());
  while (at < bytes.length) {
    const [tag, length] = [varint(), varint()];
    if ((tag & 7) === LENGTH_DELIMITED) message[tag >> 3] = bytes.toString('utf8', at, (at += length));
  }
  return message;
}
