// As much of gRPC and protobuf as the CRI's image service needs.
import { connect } from 'node:http2';
import { connect as connectSocket } from 'node:net';

const FRAME_HEADER = 5;
const [VARINT, LENGTH_DELIMITED] = [0, 2];
const UNAVAILABLE = '14';

export const IMAGE_SERVICE = '/runtime.v1.ImageService/';

/** One unary call. It never rejects: `status` is '0' if it succeeded, and otherwise `error` says why not. */
export function call(socket, path, message) {
  return new Promise((resolve) => {
    const session = connect('http://localhost', { createConnection: () => connectSocket(socket) });
    const stream = session.request({
      ':method': 'POST',
      ':path': path,
      'content-type': 'application/grpc',
      te: 'trailers',
    });
    const chunks = [];
    const reply = { status: UNAVAILABLE, error: '' };
    const readStatus = (headers) => {
      if ('grpc-status' in headers)
        Object.assign(reply, { status: headers['grpc-status'], error: headers['grpc-message'] ?? '' });
    };
    for (const emitter of [session, stream]) emitter.on('error', ({ message }) => (reply.error ||= message));
    stream.on('response', readStatus).on('trailers', readStatus);
    stream.on('data', (chunk) => chunks.push(chunk));
    stream.on('close', () => {
      session.close();
      resolve({ ...reply, message: unframe(Buffer.concat(chunks)) });
    });
    stream.end(frame(message));
  });
}

export function frame(message) {
  const header = Buffer.alloc(FRAME_HEADER);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}

export const unframe = (bytes) => bytes.subarray(FRAME_HEADER);

// A request about an image has an ImageSpec as its first field, and that has the name as its first.
export const imageOf = (request) => String(firstField(firstField(request)));
export const withImage = (request, name) =>
  withFirstField(request, withFirstField(firstField(request), Buffer.from(name)));
export const requestFor = (name) => withImage(Buffer.alloc(0), name);

/** Whether the reply to ImageStatus has an image. */
export const isFound = ({ status, message }) => status === '0' && firstField(message).length > 0;

function firstField(message) {
  return fieldsOf(message).find(({ number }) => number === 1)?.value ?? Buffer.alloc(0);
}

function withFirstField(message, value) {
  const others = fieldsOf(message).filter(({ number }) => number !== 1);
  const header = Buffer.from([(1 << 3) | LENGTH_DELIMITED, ...toVarint(value.length)]);
  return Buffer.concat([header, value, ...others.map(({ whole }) => whole)]);
}

function fieldsOf(message) {
  const fields = [];
  let at = 0;
  const varint = () => (message[at] >= 128 ? message[at++] - 128 + 128 * varint() : message[at++]);
  while (at < message.length) {
    const start = at;
    const [tag, length] = [varint(), varint()];
    const value = (tag & 7) === VARINT ? undefined : message.subarray(at, (at += length));
    fields.push({ number: tag >> 3, value, whole: message.subarray(start, at) });
  }
  return fields;
}

function toVarint(number) {
  return number < 128 ? [number] : [(number % 128) + 128, ...toVarint(number >> 7)];
}
