import pLimit from 'p-limit';
import { parseHostList } from '../../clusterfile/host-list.js';
import type { LoadedCluster } from '../../commands/context.js';
import { findAddress, resolveHosts } from '../../commands/resolve-host.js';
import { advice, muster } from '../../model/advice.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import type { HostRecord } from '../../model/record.js';
import type { RunResult, Shell } from '../../model/shell.js';
import type { Session } from '../../session/session.js';
import { formatList } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { TargetOptions } from '../commands/sealos/flags.js';
import type { Exit } from '../exit.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';

type Work = (shell: Shell, timeoutMs: number) => Promise<RunResult>;

const TIMEOUT_MS = 300_000;
/** The exit code of ssh when it cannot connect. */
const NOT_REACHED = 255;

/** For `exec` and `scp`: does the same on every chosen host, and reports on each as it ends. */
export function onEachHost(invocation: Invocation<TargetOptions>, work: Work): Promise<Exit> {
  return withReadOnlyCluster(invocation, async ({ cluster, session }) => {
    const hosts = chooseHosts(invocation.options, cluster);
    const limit = pLimit(session.parallel);
    const codes = await Promise.all(hosts.map((host) => limit(() => runOnHost(host, work, session, invocation))));
    return codes.every((code) => code === 0) ? 'done' : 'failed';
  });
}

function chooseHosts({ ips, roles }: TargetOptions, cluster: LoadedCluster): HostRecord[] {
  const expand = (entry: string): string[] =>
    findAddress(entry, cluster) === undefined && /^[\d.]+[-/]/.test(entry) ? parseHostList(entry) : [entry];
  const named = ips && resolveHosts(ips.flatMap(expand), cluster);
  // `exec -r master shutdown -r now` would otherwise take `now` for a role, and run the rest.
  const existing = ['master', 'node', ...cluster.desired.hosts.flatMap((host) => host.roles)];
  const unknown = roles?.find((role) => !existing.includes(role));
  if (unknown !== undefined) {
    const next = `The roles are ${formatList([...new Set(existing)], 10)}. A command that has flags of its own goes in quotes.`;
    throw new OperatorError({ code: 'unknown-host', message: `No host has the role ${unknown}.`, next });
  }
  const hasRole = ({ address, role }: HostRecord): boolean => {
    const own: string[] = [role, ...(cluster.desired.hosts.find((host) => host.address === address)?.roles ?? [])];
    return roles?.some((wanted) => own.includes(wanted)) ?? true;
  };
  const chosen = [...cluster.record.hosts.values()].filter((host) =>
    named ? named.includes(host.address) : host.phase !== 'tombstone' && hasRole(host),
  );
  if (chosen.length > 0) return chosen;
  throw new OperatorError({
    code: 'unknown-host',
    message: 'No host matches.',
    next: advice`${roles && !ips ? "The roles are the Clusterfile's, such as master and node. " : ''}See the hosts with: ${muster('status')}`,
  });
}

async function runOnHost(
  { address, name }: HostRecord,
  work: Work,
  session: Session,
  { options, terminal }: Invocation<TargetOptions>,
): Promise<number> {
  const result = await session.clients
    .connect(session.targets.of(address))
    .then(({ shell }) => work(shell, options.timeout ?? TIMEOUT_MS))
    .catch((error: unknown) => ({ code: NOT_REACHED, stdout: '', stderr: messageOf(error) }));

  terminal.show({ event: 'result', host: address, name, ...result }, (shown, paint) => {
    const lines = [shown.stdout, shown.stderr].flatMap((text) =>
      text.trim() === '' ? [] : text.trimEnd().split('\n'),
    );
    if (shown.code !== 0) lines.push(paint.red(`failed, with exit code ${shown.code}`));
    return (lines.length > 0 ? lines : ['done']).map((line) => `${paint.bold(shown.name)} | ${line}`).join('\n');
  });
  return result.code;
}
