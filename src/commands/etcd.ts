import { randomBytes } from 'node:crypto';
import { OBSERVE_ONLY } from '../model/plan-request.js';
import { OperatorError } from '../model/problem.js';
import { planDefrag } from '../plan/etcd/defrag.js';
import { planRecovery } from '../plan/etcd/recover.js';
import { planMemberRemoval } from '../plan/etcd/remove-member.js';
import { planRestore } from '../plan/etcd/restore.js';
import type { Backup } from '../state/backup.js';
import { formatList } from '../util/words.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { resolveHost, resolveHosts } from './resolve-host.js';

export async function recoverQuorum(
  context: CommandContext,
  survivor: string,
  deadHosts: readonly string[],
): Promise<CommandResult> {
  const { cluster } = context;
  const from = resolveHost(survivor, cluster);
  const dead = resolveHosts(deadHosts, cluster);
  const wrong = dead.find((address) => address === from || cluster.record.hosts.get(address)?.role !== 'master');
  if (wrong !== undefined) {
    const message = `${wrong} is ${wrong === from ? 'named as both the survivor and dead' : 'not a master'}.`;
    throw new OperatorError({ code: 'bad-input', message, next: 'After --dead, name only the masters that are off.' });
  }
  const input = await observeCluster(context, OBSERVE_ONLY);
  return confirmAndRun(context, { input, plan: planRecovery(input, from, dead) });
}

export async function removeEtcdMember(context: CommandContext, typedId: string): Promise<CommandResult> {
  const input = await observeCluster(context, OBSERVE_ONLY);
  const members = input.observed.etcd?.members ?? [];
  // etcdctl prints an ID in hex, and its JSON in decimal.
  const named = members.filter(({ id }) =>
    [id, BigInt(`0x${id}`).toString()].includes(typedId.toLowerCase().replace(/^(0x)?0*/, '')),
  );
  const plan = planMemberRemoval(input, named);
  if (named.length === 0 && plan.blocked.length === 0) {
    const cluster = members.map(({ id, name }) => `${id} (${name || 'no name'})`);
    const next =
      cluster.length > 0 ? `Its members are ${formatList(cluster, 9)}.` : 'This cluster has no etcd of its own.';
    throw new OperatorError({ code: 'unknown-member', message: `etcd has no member ${typedId}.`, next });
  }
  return confirmAndRun(context, { input, plan });
}

export async function restoreBackup(context: CommandContext, backup: Backup): Promise<CommandResult> {
  const { cluster } = context;
  const masters = cluster.desired.hosts.filter(({ role }) => role === 'master').map(({ address }) => address);
  const { restore } = cluster.record;
  const input = await observeCluster(
    context,
    { kind: 'hosts', hosts: masters },
    { adjustScope: (scope) => ({ ...scope, joining: new Set(masters), workloads: false }) },
  );
  // An interrupted restore keeps its token, which names the data that the hosts have set aside for it.
  const token = restore && restore.phase !== 'reconciled' ? restore.token : `restore-${randomBytes(6).toString('hex')}`;
  const plan = planRestore(input, backup.header, { backup: backup.hash, token });
  return confirmAndRun(context, { input, plan, backup });
}

export async function defragmentEtcd(context: CommandContext): Promise<CommandResult> {
  const input = await observeCluster(context, OBSERVE_ONLY);
  return confirmAndRun(context, { input, plan: planDefrag(input) });
}
