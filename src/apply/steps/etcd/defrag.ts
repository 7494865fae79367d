import { DEFRAGMENT_MS } from '../../../etcd/etcd.js';
import { advice, muster } from '../../../model/advice.js';
import { DEFAULT_ETCD_QUOTA_BYTES } from '../../../model/health.js';
import { alarmedMembers } from '../../../model/observed.js';
import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { formatBytes } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';

const RETURNS_MS = 60_000;

export async function compactEtcd(context: StepContext): Promise<void> {
  context.announce('compacting', DEFRAGMENT_MS);
  await context.clients.etcd.compact();
}

export async function defragmentMember({ memberId }: StepOf<'etcd-defrag'>, context: StepContext): Promise<void> {
  const { etcd } = context.clients;
  context.announce('defragmenting', DEFRAGMENT_MS);
  await etcd.defragment(memberId);
  await context.awaitResult(RETURNS_MS, async () => {
    // Where this member is the only one, nobody answers until it is back.
    const observed = await etcd.observe().catch(() => undefined);
    const member = observed?.members.find(({ id }) => id === memberId);
    if (!member?.healthy) return 'its etcd is not healthy';
    context.log(`Its database is now ${formatBytes(member.store?.bytes ?? 0)}.`);
    return undefined;
  });
}

/** Clearing the alarm of a member that is still over its quota would only raise it again at the next write. */
export async function clearAlarm(context: StepContext): Promise<void> {
  const { etcd, kube } = context.clients;
  const observed = await etcd.observe();
  for (const host of context.record.hosts.values()) {
    const { store } = ownMember(host, observed.members) ?? {};
    // A master that does not let us in must not keep the cluster from taking writes.
    const quota = store && (await readQuota(host.address, context).catch(() => undefined));
    if (!store || quota === undefined || store.bytes < quota) continue;
    throw new Refusal({
      code: 'etcd-full',
      message: `The etcd on ${host.name} still holds ${formatBytes(store.bytes)}, and its quota is ${formatBytes(quota)}.`,
      next: advice`Raise quota-backend-bytes in ClusterConfiguration's etcd.local.extraArgs, and run: ${muster('apply')}\nThen run this again.`,
    });
  }
  for (const id of alarmedMembers(observed, 'NOSPACE')) await etcd.clearNoSpace(id);
  kube.reroute();
  await context.awaitResult(RETURNS_MS, async () =>
    alarmedMembers(await etcd.observe(), 'NOSPACE').length > 0 ? 'the alarm is still raised' : undefined,
  );
}

async function readQuota(address: string, context: StepContext): Promise<number> {
  const { health } = await (await context.connect(address)).inspect(undefined, false, [], true);
  return health?.etcdQuotaBytes ?? DEFAULT_ETCD_QUOTA_BYTES;
}
