import { messageOf } from '../../model/problem.js';
import type { HostRecord } from '../../model/record.js';
import { canFence } from '../../model/version.js';
import { list } from '../../model/words.js';
import { kubeadmDocuments } from '../images/documents.js';
import { memberOrder } from '../member-order.js';
import type { StepContext } from '../step-context.js';
import { backupOf } from './etcd-restore.js';
import { liftFence, raiseFence } from './fence.js';

const REPORTS_MS = 180_000;

/** A restored etcd is the past. This brings it up to the record: who is fenced, who has left, and who has joined since. */
export async function reconcile(context: StepContext): Promise<void> {
  const { record, world, session } = context;
  const { kube } = world;
  const { header } = backupOf(context);
  const hosts = [...record.hosts.values()];
  const members = hosts.filter(({ phase }) => phase === 'joined' || phase === 'removing');
  const subjectOf = ({ address, name }: HostRecord): Parameters<typeof raiseFence>[0] => ({
    host: address,
    name,
    reason: '',
  });

  // The run that took an automatic snapshot held the lock at the time.
  await kube.shared.writeLock(undefined, (await kube.shared.readLock()).version);
  if (canFence(header.version)) {
    const fenced = new Set((await kube.fences.list()).map(({ name }) => name));
    for (const host of hosts.filter(({ phase, grounds }) => phase === 'tombstone' && grounds))
      await raiseFence(subjectOf(host), context);
    for (const host of members.filter(({ name }) => fenced.has(name))) await liftFence(subjectOf(host), context);
  }

  const nodes = await kube.nodes.list();
  const staying = new Set(hosts.filter(({ phase }) => phase !== 'tombstone').map(({ name }) => name));
  for (const node of nodes.filter(({ name }) => header.nodes.includes(name) && !staying.has(name))) {
    await kube.nodes.delete(node);
    await Promise.all((await kube.pods.list(node.name)).map((pod) => kube.pods.delete(pod, 'now')));
  }

  // A kubelet registers only when it starts, and one that joined after the backup has no Node in it.
  const restarted = await Promise.all(members.map((host) => restartKubelet(host, context)));
  const stamps = new Map(nodes.map(({ name, lease }) => [name, lease?.stamp]));
  await context.confirm(REPORTS_MS, async () => {
    const reported = (await kube.nodes.list()).filter(({ name, lease }) => lease && lease.stamp !== stamps.get(name));
    const silent = restarted.flat().filter((name) => !reported.some((node) => node.name === name));
    return silent.length === 0 ? undefined : `${list(silent)} not reported yet`;
  });

  const machine = await context.reach();
  await machine.etcd.finishRestore(await memberOrder(context.host, machine, await kubeadmDocuments(context), context));
  await session.store.change({ fields: { restore: record.restore && { ...record.restore, phase: 'reconciled' } } });
}

/** Returns its name, if it could be reached. Its balancer may list none but masters that are gone. */
async function restartKubelet(host: HostRecord, context: StepContext): Promise<string[]> {
  const { world, session, record } = context;
  const { settings, vip } = session.desired;
  try {
    const machine = await world.reach(session.targets.of(host.address));
    if (host.role === 'node' && record.identity && record.identity.endpoint === undefined) {
      const masters = [context.host.nodeAddress];
      await machine.updateBalancer({ image: settings.balancerImage, masters, vip }, record.identity, host.nodeAddress);
      await session.store.change({ put: [{ ...host, balancer: masters }] });
    }
    await machine.upgrader.restartKubelet();
    return [host.name];
  } catch (error) {
    context.warn(`${host.name} was not told of the restore. When it is back, run: muster apply\n${messageOf(error)}`);
    return [];
  }
}
