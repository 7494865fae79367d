import type { LogName } from '../model/health.js';
import { hideSecrets } from '../plan/rollout/config-diff.js';
import type { CommandContext } from './context.js';
import { resolveHost } from './resolve-host.js';

export interface HostLog {
  readonly host: string;
  readonly part: LogName;
  readonly text: string;
}

export async function readLog(
  { cluster, session }: CommandContext,
  host: string,
  part: LogName,
  lines: number,
): Promise<HostLog> {
  const address = resolveHost(host, cluster);
  const machine = await session.clients.connect(session.targets.of(address));
  return { host: address, part, text: hideSecrets(await machine.logs.read(part, lines), session.desired.userKubeadm) };
}
