import { once } from 'node:events';
import { isIP, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../model/duration.js';
import { SshError } from '../model/shell.js';
import { onAbort, within, type Deadlines } from './deadline.js';
import { hostAndPort, lastWords, sshError } from './failures.js';

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

/** A busy sshd hangs up on newcomers at random (MaxStartups). */
const REDIAL_PAUSES_MS = [100, 200, 400, 800, 1600];
const MAX_GREETING_BYTES = 64 * 1024;
const ANSWERED = ['ECONNREFUSED', 'ECONNRESET'];
const NO_ANSWER = ['ETIMEDOUT', 'EHOSTUNREACH', 'EHOSTDOWN', 'ENETUNREACH', 'ENETDOWN'];

/** A socket on which an SSH server has greeted us, with the greeting still to be read. */
export async function dial(endpoint: Endpoint, deadlines: Deadlines, signal: AbortSignal): Promise<Socket> {
  const name = hostAndPort(endpoint.address, endpoint.port);
  const ms = deadlines.handshakeMs;
  const expired = (): SshError =>
    sshError('no-ssh', `${name} is open, but sent no SSH greeting in ${formatDuration(ms)}`);

  for (let attempt = 0; ; attempt++) {
    const socket = await connect(endpoint, deadlines, signal);
    const { greeted, said } = await within({ ms, signal, expired }, (failed) => readGreeting(socket, failed));
    if (greeted) return socket;
    socket.destroy();
    const pause = REDIAL_PAUSES_MS[attempt];
    if (pause === undefined) throw sshError('no-ssh', `${name} hung up or does not speak SSH: ${lastWords(said)}`);
    await sleep(pause * (0.5 + Math.random()), undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

async function connect({ address, port }: Endpoint, deadlines: Deadlines, signal: AbortSignal): Promise<Socket> {
  const name = hostAndPort(address, port);
  const noAddress = (): SshError => sshError('unresolved', `Looking up ${address} took too long`);
  const silent = (): SshError =>
    sshError('unreachable', `${name} did not answer in ${formatDuration(deadlines.connectMs)}`);

  const socket = new Socket().on('error', () => {});
  try {
    signal.throwIfAborted();
    const connected = once(socket.connect({ host: address, port }), 'connect');
    connected.catch(() => {});
    // A slow resolver must not make the machine look dead.
    if (!isIP(address))
      await within({ ms: deadlines.lookupMs, signal, expired: noAddress }, () => once(socket, 'lookup'));
    await within({ ms: deadlines.connectMs, signal, expired: silent }, () => connected);
    return socket.setNoDelay(true);
  } catch (error) {
    socket.destroy();
    throw error instanceof SshError ? error : classifyConnectError(error, name);
  }
}

export function classifyConnectError(error: unknown, name: string): SshError {
  // A name with several addresses fails once for each.
  const causes = (error instanceof AggregateError ? error.errors : [error]) as NodeJS.ErrnoException[];
  const codes = causes.map((cause) => cause.code ?? cause.message);
  const detail = [...new Set(codes)].join(', ');
  if (codes.some((code) => ANSWERED.includes(code))) return sshError('no-ssh', `${name} is closed (${detail})`);
  if (codes.some((code) => NO_ANSWER.includes(code))) return sshError('unreachable', `No route to ${name} (${detail})`);
  // Trouble at our end, such as running out of files, says as little about the machine as a failed lookup.
  return sshError('unresolved', `Could not look up or dial ${name} (${detail})`);
}

function readGreeting(socket: Socket, failed: AbortSignal): Promise<{ greeted: boolean; said: string }> {
  onAbort(failed, () => socket.destroy());
  return new Promise((resolve) => {
    let said = '';
    const listen = (chunk: Buffer): void => {
      said += chunk.toString('latin1');
      const greeted = /^SSH-/m.test(said);
      if (!greeted && said.length < MAX_GREETING_BYTES) return;
      socket.off('data', listen).pause().unshift(said, 'latin1');
      resolve({ greeted, said });
    };
    socket.on('data', listen).once('close', () => resolve({ greeted: false, said }));
  });
}
