import { isIPv6 } from 'node:net';
import { stripVTControlCharacters } from 'node:util';
import { SshError, type SshFailure } from '../model/shell.js';

const OUTCOME_UNKNOWN = 'A command that had started may still be running. Check the host, then try again.';

const ADVICE: Readonly<Record<SshFailure, string>> = {
  unreachable: 'Check that the machine is on, and that this one has a route to it.',
  'no-ssh': 'Check the port, and that sshd is running on the host.',
  unresolved: "Check the name, and this machine's DNS and network.",
  'host-key-changed': 'Find out whether the machine was reinstalled or its address now belongs to another.',
  'login-refused': "Correct the host's user, password or key in the Clusterfile, or give them with -u, -p or -i.",
  'sudo-refused': 'Let the user run any command through sudo and give its password, or log in as root.',
  'tunnel-refused': 'Check that the service is running and listens on that address.',
  disconnected: OUTCOME_UNKNOWN,
  timeout: `${OUTCOME_UNKNOWN} If it is only slow, add for example: --connect-timeout 2m`,
};

export function sshError(failure: SshFailure, message: string, offeredKey?: string): SshError {
  return new SshError(failure, { message, next: ADVICE[failure] }, offeredKey);
}

export function slowLogin(account: string, why: string): SshError {
  return new SshError('no-ssh', {
    message: `The host is slow: the login of ${account} got ${why}`,
    next: 'Check its load, and its DNS and directory servers. To wait longer, add for example: --connect-timeout 2m',
  });
}

/** Judges a failed connect by OpenSSH's words. Any doubt keeps the machine from looking dead. */
export function classifyReason(reason: string): SshFailure {
  if (/Connection (refused|reset)/i.test(reason)) return 'no-ssh';
  const silent = /timed out|No route to host|(Network|Host) is (unreachable|down)/i;
  return reason.split('; ').every((part) => silent.test(part)) ? 'unreachable' : 'unresolved';
}

export function hostAndPort(host: string, port: number): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The end of what a host said, as one line that is safe to print. */
export function errorTail(text: string): string {
  const lines = stripVTControlCharacters(text)
    .split('\n')
    .map((line) => line.replace(/\p{Cc}/gu, ' ').trim())
    .filter((line) => line !== '');
  return lines.slice(-2).join(' ').slice(-400) || 'no reason was given';
}
