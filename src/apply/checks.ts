import type { Machine } from '../host/machine.js';
import { advice, muster } from '../model/advice.js';
import type { Certificate } from '../model/host-facts.js';
import type { ListedMember } from '../model/observed.js';
import { messageOf, Refusal } from '../model/problem.js';
import { observeServed } from '../observe/served-certificates.js';
import { staleServers } from '../plan/rollout/certificates.js';
import { formatList } from '../util/words.js';
import type { StepContext } from './step-context.js';

export const RESTART_TIMEOUT_MS = 300_000;
const STABLE_TIMEOUT_MS = 60_000;

/** Refuses to go on unless every etcd member is healthy, because a master is about to restart. */
export async function requireHealthyEtcd(context: StepContext): Promise<void> {
  const fault = await context.poll(STABLE_TIMEOUT_MS, () => findEtcdFault(context));
  if (fault === undefined) return;
  const message = `${context.host.name} was not touched: ${fault}.`;
  throw new Refusal({ code: 'etcd-unhealthy', message, next: advice`See what is down with: ${muster('status')}` });
}

/** Returns what is wrong, unless this master's API server answers (at `version`, if given) and etcd is healthy. */
export async function findMasterFault(context: StepContext, version?: string): Promise<string | undefined> {
  const found = await context.clients.kubeOn(context.host.address).version();
  return (version ?? found) === found ? findEtcdFault(context) : `its API server is still ${found}`;
}

/** Returns what is wrong if a running server on this master presents an older certificate than the one on disk. */
export async function findStaleCertificate(
  machine: Machine,
  onDisk: readonly Certificate[],
  { host, record }: StepContext,
): Promise<string | undefined> {
  const stale = staleServers(onDisk, await observeServed(machine, host, record));
  return stale.length === 0 ? undefined : `the old certificate is still ${formatList(stale.map(({ name }) => name))}`;
}

/** Returns a check that the Node is Ready and that its kubelet has renewed its lease since the check first ran. */
export function watchNode(context: StepContext, version?: string): () => Promise<string | undefined> {
  let first: { readonly stamp?: string } | undefined;
  return async () => {
    const node = await context.node();
    first ??= { stamp: node?.lease?.stamp };
    if (!node || node.lease?.stamp === first.stamp) return 'its kubelet has not reported yet';
    if ((version ?? node.kubeletVersion) !== node.kubeletVersion) return `its kubelet is still ${node.kubeletVersion}`;
    return node.ready || node.lacksNetwork ? undefined : `its Node is not ready: ${node.notReadyReason}`;
  };
}

/** After etcd has been rebuilt, waits until it has one member and the API serves from it. */
export async function confirmSoleMember(context: StepContext): Promise<ListedMember | undefined> {
  const { etcd, kube } = context.clients;
  etcd.reroute();
  kube.reroute();
  let members: ListedMember[] = [];
  await context.awaitResult(RESTART_TIMEOUT_MS, async () => {
    try {
      members = await etcd.members();
      // Listing Nodes needs the cluster's own RBAC data. An API server on an empty etcd would still answer /version.
      await kube.nodes.list();
      return members.length === 1 ? undefined : `etcd has ${members.length} members`;
    } catch (error) {
      return `waiting for etcd and the API (${messageOf(error)})`;
    }
  });
  return members[0];
}

async function findEtcdFault({ clients, record }: StepContext): Promise<string | undefined> {
  if (record.identity?.externalEtcd) return undefined;
  try {
    const down = (await clients.etcd.observe()).members.filter(({ healthy }) => !healthy);
    return down.length === 0
      ? undefined
      : `etcd is not healthy on ${formatList(down.map(({ name, id }) => name || id))}`;
  } catch (error) {
    return messageOf(error);
  }
}
