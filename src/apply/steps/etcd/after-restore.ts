import { endpointOf } from '../../../model/api-endpoint.js';
import { isInMaintenance } from '../../../model/downtime.js';
import type { Fence, ObservedNode } from '../../../model/observed.js';
import { isForcedOut } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { recordRestoredDocuments } from '../../../plan/etcd/after-restore.js';
import { saveIfChanged } from '../../../session/record-store.js';
import { formatList } from '../../../util/words.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { alignTrust } from '../ca-rotation/cluster.js';
import { markNewNode } from '../group.js';
import { liftFence, raiseFence } from '../remove/fence.js';

const REPORT_TIMEOUT_MS = 180_000;

export async function reconcile({ fences, nodes = [] }: StepOf<'reconcile'>, context: StepContext): Promise<void> {
  const { kube } = context.clients;
  await context.session.coordinator.dropRestoredLease();
  await saveIfChanged(context.session.store, recordRestoredDocuments(context.record, context.backup.header));
  // The backup may be from before a change of the endpoint.
  const endpoint = context.record.identity && endpointOf(context.record.identity);
  if (endpoint && !(await kube.endpoint.isPublished(endpoint))) await kube.endpoint.set(endpoint);
  if (context.record.identity?.caHistory) await alignTrust(context);
  if (fences) await matchFences(fences, context);
  await matchCordons(context);

  const left = async (): Promise<ObservedNode[]> =>
    (await kube.nodes.list()).filter(({ name }) => nodes.includes(name));
  for (const node of await left()) {
    await kube.nodes.delete(node);
    await Promise.all((await kube.pods.list(node.name)).map((pod) => kube.pods.delete(pod, 'now')));
  }
  await context.awaitResult(
    REPORT_TIMEOUT_MS,
    async () => formatList((await left()).map(({ name }) => `the Node ${name} is still there`)) || undefined,
  );
}

/** The backup may be from before a maintenance, or from the middle of one that has ended. */
async function matchCordons(context: StepContext): Promise<void> {
  const { nodes } = context.clients.kube;
  const wanted = new Map<string, boolean>();
  for (const host of [...context.record.hosts.values()].filter((each) => !isForcedOut(each))) {
    if (isInMaintenance(host)) wanted.set(host.name, true);
    else if (!host.removal && context.backup.header.cordoned?.includes(host.name)) wanted.set(host.name, false);
  }
  if (wanted.size === 0) return;
  for (const [name, cordoned] of wanted) await nodes.setCordon(name, cordoned);
  await context.awaitResult(REPORT_TIMEOUT_MS, async () => {
    const wrong = (await nodes.list()).find(({ name, cordoned }) => wanted.get(name) === !cordoned);
    return wrong && `${wrong.name} is ${wrong.cordoned ? 'still' : 'not'} cordoned`;
  });
}

/** A restored fence for a name that the record does not know is left in place. */
async function matchFences(wanted: readonly Fence[], context: StepContext): Promise<void> {
  const found = new Set((await context.clients.kube.fences.list()).map(({ name }) => name));
  for (const { name, address } of wanted) await raiseFence({ host: address, name, reason: '' }, context);
  for (const { name, address } of [...context.record.hosts.values()].filter(
    (host) => !isForcedOut(host) && found.has(host.name),
  ))
    await liftFence({ host: address, name, reason: '' }, context);
}

export async function restartKubelet(context: StepContext): Promise<void> {
  const { name } = context.host;
  const stamp = async (): Promise<string | undefined> => (await context.clients.kube.nodes.list(name))[0]?.lease?.stamp;
  const before = await stamp();
  await (await context.connect()).upgrader.restartKubelet();
  await context.awaitResult(REPORT_TIMEOUT_MS, async () =>
    ((await stamp()) ?? before) === before ? 'its kubelet has not reported yet' : undefined,
  );
}

export async function markMaster(context: StepContext): Promise<void> {
  const { host, record, session } = context;
  const machine = await context.connect();
  await machine.etcd.finishRestore(await kubeadmInputFor(host, machine, await kubeadmDocuments(context), context));
  await context.awaitResult(REPORT_TIMEOUT_MS, async () =>
    (await context.node())?.master ? undefined : 'its Node is not marked as a master',
  );
  await markNewNode(context);
  await session.store.change({ fields: { restore: record.restore && { ...record.restore, phase: 'reconciled' } } });
}

export function endRestore({ session }: StepContext): Promise<void> {
  return session.store.change({ fields: { restore: undefined } });
}
