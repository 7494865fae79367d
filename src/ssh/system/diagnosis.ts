import type { SshError } from '../../model/shell.js';
import type { Route } from '../config/route.js';
import { classifyReason, errorTail, hostAndPort, slowLogin, sshError } from '../failures.js';

/** How far a master got, by its log. A host's own text, such as a banner, can only come after the last of these. */
export type Stage = 'dialling' | 'proxying' | 'connected' | 'greeted' | 'authenticating';

const MILESTONES: readonly (readonly [Stage, RegExp])[] = [
  ['authenticating', /^debug1: SSH2_MSG_SERVICE_ACCEPT received/],
  ['greeted', /^debug1: Remote protocol version/],
  ['connected', /^debug1: (Connection established|.*master session id)/],
  ['proxying', /^debug1: Executing proxy/],
];

export function stageOf(log: readonly string[]): Stage {
  return MILESTONES.find(([, milestone]) => log.some((line) => milestone.test(line)))?.[0] ?? 'dialling';
}

/** What ssh would have printed without -v. */
export function complaintsIn(log: readonly string[]): string {
  return log.filter((line) => !/^(debug\d|OpenSSH_|Transferred:|Bytes per second)/.test(line)).join('\n');
}

/** Why a master did not log in, unless it was the host's key. */
export function diagnose(route: Route, log: readonly string[], why = errorTail(complaintsIn(log))): SshError {
  const name = hostAndPort(route.hostName, route.port);
  switch (stageOf(log)) {
    case 'dialling':
      return sshError(
        /^ssh: connect to host/.test(why) ? classifyReason(why) : 'unresolved',
        `Cannot connect to ${name}: ${why}`,
      );
    case 'proxying':
      return sshError('unresolved', `The proxy for ${route.address} brought no SSH greeting: ${why}`);
    case 'connected':
    case 'greeted':
      return sshError('no-ssh', `The SSH handshake with ${name} failed: ${why}`);
    case 'authenticating':
      return sshError('login-refused', `Cannot log in as ${route.user}@${name} (${[...triedIn(log), why].join('; ')})`);
  }
}

/** Silence is no refusal, whichever credential it follows. */
export function diagnoseSilence(route: Route, log: readonly string[], why: string): SshError {
  if (stageOf(log) !== 'authenticating') return diagnose(route, log, why);
  return slowLogin(`${route.user}@${hostAndPort(route.hostName, route.port)}`, why);
}

function triedIn(log: readonly string[]): Set<string> {
  return new Set(
    log.flatMap((line) => {
      const key = /^debug1: Offering public key: (.*?) \S+ SHA256:/.exec(line)?.[1];
      if (key !== undefined) return [`the key ${errorTail(key)}: refused`];
      if (line.endsWith('Next authentication method: password')) return ['the password: refused'];
      if (line.endsWith('method: keyboard-interactive')) return ['the password by keyboard-interactive: refused'];
      return /^(Load key|no such identity)/.test(line) ? [errorTail(line)] : [];
    }),
  );
}
