import type { Duplex } from 'node:stream';
import ssh2, { type Client, type ClientErrorExtensions } from 'ssh2';
import type { SshError } from '../../model/shell.js';
import { formatDuration } from '../../util/duration.js';
import type { Route } from '../config/route.js';
import { type Deadlines, onAbort, within } from '../deadline.js';
import { errorTail, hostAndPort, slowLogin, sshError } from '../failures.js';
import type { HostKeyPolicy } from '../keys/host-keys.js';
import { formatKey } from '../keys/known-hosts.js';
import { credentialsOf } from './credentials.js';
import type { Keyring } from './keyring.js';
import { LoginAttempt } from './login-attempt.js';

export interface Handshake {
  readonly route: Route;
  readonly hostKeys: HostKeyPolicy;
  readonly keyring: Keyring;
  readonly deadlines: Deadlines;
}

export interface LoggedIn {
  readonly socket: Duplex;
  readonly client: Client;
  readonly hostKey: string;
}

const PINGS_PER_SILENCE = 6;

/** Checks the host's key, and only then logs in. On failure the socket is destroyed. */
export function shakeHands(socket: Duplex, handshake: Handshake, signal: AbortSignal): Promise<LoggedIn> {
  const { route, hostKeys, keyring, deadlines } = handshake;
  const name = hostAndPort(route.hostName, route.port);
  const username = route.user;
  let attempt: LoginAttempt;

  const refused = (): SshError =>
    sshError('login-refused', `Cannot log in as ${username}@${name} (${attempt.account()})`);
  const cutShort = (why: string): SshError => {
    if (!attempt.started) return sshError('no-ssh', `The SSH handshake with ${name} failed: ${why}`);
    attempt.explain(why);
    return refused();
  };
  // Silence is no refusal, whichever credential it follows.
  const expired = (): SshError => {
    const why = `no answer in ${formatDuration(deadlines.handshakeMs)}`;
    return attempt.started ? slowLogin(`${username}@${name}`, why) : cutShort(why);
  };

  return within({ ms: deadlines.handshakeMs, signal, expired }, (failed, progressed) => {
    attempt = new LoginAttempt(() => credentialsOf(route, keyring, failed));
    onAbort(failed, () => socket.destroy());

    return new Promise((resolve, reject) => {
      let hostKey = '';
      const client = new ssh2.Client();
      const hungUp = (): void => reject(cutShort('the host hung up'));
      if (socket.destroyed) return hungUp();

      client.on('ready', () => resolve({ socket, client, hostKey })).on('close', hungUp);
      client.on('error', (error: Error & ClientErrorExtensions) => {
        // After these two ssh2 goes on to the next credential.
        if (error.level === 'agent' || error.level === 'client-authentication') attempt.explain(error.message);
        else reject(cutShort(errorTail(error.message)));
      });
      client.on('change password', () => reject(cutShort('it has expired')));
      client.connect({
        sock: socket,
        username,
        algorithms: { serverHostKey: hostKeys.algorithms },
        // Must return a boolean: ssh2 would take a promise for a yes. It is asked again at each rekeying.
        hostVerifier: (blob: Buffer): boolean => {
          const offeredKey = formatKey(blob);
          const objection = hostKeys.objectionTo(offeredKey);
          if (objection) reject(objection);
          hostKey ||= offeredKey;
          return !objection && offeredKey === hostKey;
        },
        authHandler: (allowed, partialSuccess, offer) => {
          progressed();
          const method = attempt.next(allowed, partialSuccess);
          if (method) offer(method);
          else reject(refused());
        },
        readyTimeout: 0,
        // ssh2 only sends the pings. BuiltinConnection judges the silence.
        keepaliveInterval: deadlines.silenceMs / PINGS_PER_SILENCE,
        keepaliveCountMax: Infinity,
      });
    });
  });
}
