import { setTimeout as sleep } from 'node:timers/promises';
import { SshError } from '../../model/shell.js';
import { formatDuration } from '../../util/duration.js';
import type { Connection } from '../connection.js';
import { onAbort } from '../deadline.js';
import { classifyReason, sshError } from '../failures.js';

/** The part of the connect timeout in which most hosts answer, so that their jump host is never pinged. */
const HEAD_START = 0.1;

/**
 * Waits for a jump host to connect to `name`. The silence counts against the target only between two answers from the
 * jump host: without the first it may not have begun to dial, and without the second it may have died.
 */
export async function awaitRelayed<T>(bastion: Connection, name: string, connected: Promise<T>): Promise<T> {
  const { connectMs } = bastion.deadlines;
  const settled = new AbortController();
  const silence = async (): Promise<never> => {
    for (const part of [HEAD_START, 1 - HEAD_START]) {
      await sleep(connectMs * part, undefined, { signal: settled.signal });
      await bastion.ping();
    }
    throw sshError('unreachable', `${name} did not answer ${bastion.address} in ${formatDuration(connectMs)}`);
  };
  const lost = new Promise<never>((_, reject) => onAbort(settled.signal, onAbort(bastion.lost, reject)));
  try {
    return await Promise.race([connected, lost, silence()]);
  } finally {
    settled.abort();
  }
}

export function relayRefusal(bastion: Connection, name: string, refusal: Error | 'prohibited'): SshError {
  if (refusal !== 'prohibited')
    return sshError(
      classifyReason(refusal.message),
      `${bastion.address} cannot connect to ${name}: ${refusal.message}`,
    );
  const message = `${bastion.address} does not allow forwarding to ${name}`;
  return new SshError('unresolved', { message, next: "Check the jump host's AllowTcpForwarding and PermitOpen." });
}
