import type { Socket } from 'node:net';
import type { LimitFunction } from 'p-limit';
import { DEFAULT_PORT, DEFAULT_USER, type Login } from '../model/login.js';
import { SshError, type SshFailure, type SshTarget } from '../model/shell.js';
import { Connection } from './connection.js';
import type { CredentialSources } from './credentials.js';
import { onAbort, type Deadlines } from './deadline.js';
import { dial } from './dial.js';
import { shakeHands } from './handshake.js';
import { pinnedKeyPolicy, type KnownHostsFile } from './host-keys.js';
import { RemoteShell } from './remote-shell.js';

/** What all the connections of a pool share. */
export interface Surroundings {
  readonly deadlines: Deadlines;
  readonly sources: CredentialSources;
  readonly knownHosts: KnownHostsFile;
  readonly inHandshakeSlot: LimitFunction;
}

/** Failures that another login may not meet, from the one that got furthest to the one that says least. */
const SURVIVABLE: readonly SshFailure[] = ['sudo-refused', 'login-refused', 'no-ssh', 'unresolved', 'unreachable'];

export function portsOf(target: SshTarget): number[] {
  return [...new Set(distinctLogins(target).map(portOf))];
}

/** Tries the target's logins in order. `closing` ends the attempt, and later the shell. */
export async function logIn(target: SshTarget, surroundings: Surroundings, closing: AbortSignal): Promise<RemoteShell> {
  const finished = new AbortController();
  const stopListening = onAbort(closing, (reason) => finished.abort(reason));
  const dialPort = (port: number): Promise<Socket> => {
    const dialled = dial({ address: target.address, port }, surroundings.deadlines, finished.signal);
    dialled.catch(() => {});
    return dialled;
  };
  // All ports are dialled at once, so that a dead host costs one timeout.
  const unused = new Map(portsOf(target).map((port) => [port, dialPort(port)]));
  const withoutSsh = new Set<number>();
  const failures: SshError[] = [];

  try {
    for (const login of distinctLogins(target)) {
      const port = portOf(login);
      if (withoutSsh.has(port)) continue;
      const socket = unused.get(port) ?? dialPort(port);
      unused.delete(port);
      try {
        return await logInOver(await socket, target, login, surroundings, closing);
      } catch (error) {
        if (!(error instanceof SshError && SURVIVABLE.includes(error.failure))) throw error;
        if (error.failure !== 'login-refused' && error.failure !== 'sudo-refused') withoutSsh.add(port);
        failures.push(error);
      }
    }
    throw summarise(failures);
  } finally {
    stopListening();
    finished.abort();
    for (const dialled of unused.values()) dialled.then((socket) => socket.destroy()).catch(() => {});
  }
}

async function logInOver(
  socket: Socket,
  { address, pinnedKey }: SshTarget,
  login: Login,
  { deadlines, sources, knownHosts, inHandshakeSlot }: Surroundings,
  closing: AbortSignal,
): Promise<RemoteShell> {
  let connection: Connection | undefined;
  const hangUp = (): unknown => (connection ? connection.close() : socket.destroy());
  socket.once('close', onAbort(closing, hangUp));
  try {
    const endpoint = { address, port: portOf(login) };
    const hostKeys = pinnedKey === undefined ? knownHosts.policyFor(endpoint) : pinnedKeyPolicy(address, pinnedKey);
    const link = await inHandshakeSlot(() =>
      shakeHands(socket, { endpoint, login, hostKeys, sources, deadlines }, closing),
    );
    connection = new Connection(address, link, deadlines);
    return await RemoteShell.over(connection, login);
  } catch (error) {
    hangUp();
    throw error;
  }
}

function portOf(login: Login): number {
  return login.port ?? DEFAULT_PORT;
}

function distinctLogins({ logins }: SshTarget): Login[] {
  const ids = logins.map((login) => {
    const { user = DEFAULT_USER, password, keyPath, keyData, keyPassphrase } = login;
    return JSON.stringify([user, portOf(login), password, keyPath, keyData, keyPassphrase]);
  });
  return logins.length === 0 ? [{}] : logins.filter((_, index) => ids.indexOf(ids[index] ?? '') === index);
}

function summarise(failures: readonly SshError[]): SshError {
  const rank = (error: SshError): number => SURVIVABLE.indexOf(error.failure);
  const furthest = failures.reduce((best, error) => (rank(error) < rank(best) ? error : best));
  const message = [...new Set(failures.map((error) => error.message))].join('. ');
  return new SshError(furthest.failure, { message, next: furthest.problem.next });
}
