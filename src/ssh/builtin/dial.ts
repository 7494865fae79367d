import { once } from 'node:events';
import { isIP, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { SshError } from '../../model/shell.js';
import { formatDuration } from '../../util/duration.js';
import type { Route } from '../config/route.js';
import type { Connection, Surroundings } from '../connection.js';
import { type Deadlines, within } from '../deadline.js';
import { errorTail, hostAndPort, sshError } from '../failures.js';
import { awaitRelayed, relayRefusal } from '../login/jump-dial.js';
import { pauseBeforeRedial } from '../login/redial.js';
import { asStream } from '../tunnel/channel-stream.js';
import { readGreeting } from './greeting.js';
import { startProxyCommand } from './proxy-command.js';

const ANSWERED = ['ECONNREFUSED', 'ECONNRESET'];
const NO_ANSWER = ['ETIMEDOUT', 'EHOSTUNREACH', 'EHOSTDOWN', 'ENETUNREACH', 'ENETDOWN'];

/** A socket on which an SSH server has greeted us, with the greeting still to be read. */
export async function dial(
  route: Route,
  bastion: Connection | undefined,
  { deadlines, env }: Surroundings,
  signal: AbortSignal,
): Promise<Duplex> {
  if (route.proxyCommand !== undefined)
    return dialByCommand(route.address, route.proxyCommand, { deadlines, env }, signal);
  const name = hostAndPort(route.hostName, route.port);
  const ms = deadlines.handshakeMs;
  const expired = (): SshError =>
    sshError('no-ssh', `${name} is open, but sent no SSH greeting in ${formatDuration(ms)}`);

  for (let attempt = 0; ; attempt++) {
    const socket = await (bastion ? connectThrough(bastion, route, signal) : connect(route, deadlines, signal));
    const { greeted, said } = await readGreeting(socket, { ms, signal, expired });
    if (greeted) return socket;
    if (!(await pauseBeforeRedial(attempt, signal)))
      throw sshError('no-ssh', `${name} hung up or does not speak SSH: ${errorTail(said)}`);
  }
}

/** A command does not tell a dead host from its own trouble, so its failures say nothing about the machine. */
async function dialByCommand(
  address: string,
  command: string,
  { deadlines, env }: Pick<Surroundings, 'deadlines' | 'env'>,
  signal: AbortSignal,
): Promise<Duplex> {
  const failure = (why: string): SshError => {
    const message = `The ProxyCommand for ${address} brought no SSH greeting: ${why}`;
    return new SshError('unresolved', { message, next: 'Check that you can ssh to the host.' });
  };
  const proxy = await startProxyCommand(command, env).catch((error: Error) => Promise.reject(failure(error.message)));
  const ms = deadlines.handshakeMs;
  const expired = (): SshError => failure(`no answer in ${formatDuration(ms)}`);
  const { greeted, said } = await readGreeting(proxy.socket, { ms, signal, expired });
  if (greeted) return proxy.socket;
  throw failure(errorTail(proxy.complaint() || said));
}

function connectThrough(bastion: Connection, { hostName, port }: Route, signal: AbortSignal): Promise<Duplex> {
  const name = hostAndPort(hostName, port);
  const { connectMs, handshakeMs } = bastion.deadlines;
  const expired = (): SshError => sshError('unresolved', `The jump host ${bastion.address} does not answer`);
  return within({ ms: connectMs + handshakeMs, signal, expired }, async (failed) => {
    const channel = await awaitRelayed(bastion, name, bastion.forward(hostName, port, failed));
    if (channel === 'prohibited' || channel instanceof Error) throw relayRefusal(bastion, name, channel);
    return asStream(channel, bastion.lost);
  });
}

async function connect({ hostName: address, port }: Route, deadlines: Deadlines, signal: AbortSignal): Promise<Socket> {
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
