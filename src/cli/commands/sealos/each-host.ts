import pLimit from 'p-limit';
import { parseHostList } from '../../../clusterfile/host-list.js';
import type { Known } from '../../../commands/context.js';
import { addressesOf, findAddress } from '../../../commands/resolve-host.js';
import { messageOf, OperatorError } from '../../../model/problem.js';
import type { HostRecord } from '../../../model/record.js';
import type { RunResult, Shell } from '../../../model/shell.js';
import { list } from '../../../util/words.js';
import type { Exit } from '../../exit.js';
import type { Invocation } from '../../invocation.js';
import { subjectOnRecord } from '../../open/find-cluster.js';
import { withWorkspace, type Workspace } from '../../open/open-cluster.js';
import type { Options } from '../../parse/options.js';

type Work = (shell: Shell, timeoutMs: number) => Promise<RunResult>;

const TIMEOUT_MS = 300_000;
/** As ssh itself exits. */
const NOT_REACHED = 255;

/** For `exec` and `scp`: does the same on every chosen member, and reports on each as it ends. */
export async function onEachHost(invocation: Invocation, work: Work): Promise<Exit> {
  return withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'look' }, async (workspace) => {
    const hosts = chooseHosts(workspace.options, workspace.known);
    const inTurn = pLimit(workspace.session.parallel);
    const codes = await Promise.all(hosts.map((host) => inTurn(visit, host, work, workspace)));
    return codes.every((code) => code === 0) ? 'done' : 'failed';
  });
}

function chooseHosts({ ips, roles }: Options, known: Known): HostRecord[] {
  const expand = (entry: string): string[] =>
    findAddress(entry, known) === undefined && /^[\d.]+[-/]/.test(entry) ? parseHostList(entry) : [entry];
  const named = ips && addressesOf(ips.flatMap(expand), known);
  // `exec -r master shutdown -r now` would otherwise take `now` for a role, and run the rest.
  const existing = ['master', 'node', ...known.desired.hosts.flatMap((host) => host.roles)];
  const unknown = roles?.find((role) => !existing.includes(role));
  if (unknown !== undefined) {
    const next = `The roles are ${list([...new Set(existing)], 10)}. A command that has flags of its own goes in quotes.`;
    throw new OperatorError({ code: 'unknown-host', message: `No host has the role ${unknown}.`, next });
  }
  const hasRole = ({ address, role }: HostRecord): boolean => {
    const own: string[] = [role, ...(known.desired.hosts.find((host) => host.address === address)?.roles ?? [])];
    return roles?.some((wanted) => own.includes(wanted)) ?? true;
  };
  const chosen = [...known.record.hosts.values()].filter((host) =>
    named ? named.includes(host.address) : host.phase !== 'tombstone' && hasRole(host),
  );
  if (chosen.length > 0) return chosen;
  throw new OperatorError({
    code: 'unknown-host',
    message: 'No member matches.',
    next: `${roles && !ips ? "The roles are the Clusterfile's, such as master and node. " : ''}See the members with: muster status`,
  });
}

async function visit(
  { address, name }: HostRecord,
  work: Work,
  { session, options, terminal }: Workspace,
): Promise<number> {
  const result = await session.world
    .reach(session.targets.of(address))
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
