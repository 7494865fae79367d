import type { Machine } from '../../../host/machine.js';
import { hooksDueAfterJoin } from '../../../model/hook.js';
import { wantedAddons } from '../../../model/network.js';
import type { ListedMember } from '../../../model/observed.js';
import { withoutRebuild } from '../../../model/record.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { learnFolders } from '../../../plan/safety/wipe-scope.js';
import { saveIfChanged } from '../../../session/record-store.js';
import type { StepContext } from '../../step-context.js';
import { markNewNode } from '../group.js';
import { liftCordon } from '../remove/cordon.js';
import { KubeletBackoff } from './kubelet-backoff.js';

const READY_MS = 180_000;
/** A healthy kubelet reports errors while it starts, such as "failed to initialize CSINode". They are shown after this. */
const STARTUP_MS = 30_000;

export const NO_NETWORK_WARNING =
  'Nodes stay NotReady until a pod network is installed. Add "network: flannel" to Settings, or install your own.';

/** Waits until the Node is Ready (or lacks only a pod network) and, on a master, its etcd member is a healthy voter. */
export async function confirmJoin(
  machine: Machine,
  context: StepContext,
  backoff = new KubeletBackoff(machine, context),
): Promise<void> {
  let lacksNetwork = false;
  const { clock } = context.clients;
  const startupEnds = clock.now() + STARTUP_MS;
  await context.awaitResult(READY_MS, async () => {
    const node = await context.node();
    lacksNetwork = node?.lacksNetwork ?? false;
    if (node?.ready || lacksNetwork) return undefined;
    if (!node) return 'it has no Node yet';
    await backoff.cutShort(node);
    return clock.now() < startupEnds ? 'its Node is not ready yet' : `its Node is not ready: ${node.notReadyReason}`;
  });
  // With add-ons, a later step waits for the network or gives this warning.
  if (lacksNetwork && wantedAddons(context.session.desired).length === 0) context.warn(NO_NETWORK_WARNING);

  let member: ListedMember | undefined;
  if (context.host.etcdDataDir !== undefined) {
    await context.awaitResult(READY_MS, async () => {
      const found = ownMember(context.host, (await context.clients.etcd.observe()).members);
      member = found;
      return found?.healthy && !found.learner ? undefined : 'its etcd member is not yet a healthy voter';
    });
  }
  await restoreMarks(context);
  await markNewNode(context);
  // A removal may have been started and cancelled since the join was interrupted.
  if (context.host.removal) await liftCordon(context);
  // The folders that the host reports replace those from the Clusterfile. A worker with a balancer keeps both, because
  // the kubelet that started the balancer used the Clusterfile's.
  const { etcdDataDir, usedFolders, balancer } = context.host;
  const { folders } = await context.assertExpectedMachine(machine);
  const used = learnFolders({ etcdDataDir, usedFolders: balancer && usedFolders }, folders);
  await context.update({
    ...used,
    phase: 'joined',
    ...hooksDueAfterJoin(context.session.desired.settings, context.host.role),
    removal: undefined,
    memberId: member?.id,
    peerUrls: member?.peerUrls,
  });
  await saveIfChanged(context.session.store, { fields: withoutRebuild(context.record, context.host.address) });
}

/** A kubelet may not give itself every label, so a rebuilt host gets those of its old Node from here. */
async function restoreMarks(context: StepContext): Promise<void> {
  const { address, name } = context.host;
  const kept = context.record.rebuilds?.find((each) => each.address === address);
  if (!kept) return;
  await context.awaitResult(STARTUP_MS, async () => {
    await context.clients.kube.nodes.addMarks(name, kept);
    const { labels = {}, taints = [] } = (await context.node()) ?? {};
    const hasAll =
      Object.entries(kept.labels).every(([key, value]) => labels[key] === value) &&
      kept.taints.every(({ key }) => taints.some((taint) => taint.key === key));
    return hasAll ? undefined : 'its Node lacks some of its old labels and taints';
  });
}
