import type { Machine } from '../host/machine.js';
import { advice, muster } from '../model/advice.js';
import type { Certificate } from '../model/host-facts.js';
import type { ListedMember } from '../model/observed.js';
import { messageOf, Refusal } from '../model/problem.js';
import { observeServed } from '../observe/served-certificates.js';
import { staleServers } from '../plan/rollout/certificates.js';
import { formatList } from '../util/words.js';
import type { StepContext } from './step-context.js';

export const RETURNS_MS = 300_000;
const SETTLES_MS = 60_000;

/** A master is restarted only while all the others could do without it. */
export async function requireHealthyEtcd(context: StepContext): Promise<void> {
  const trouble = await context.poll(SETTLES_MS, () => etcdTrouble(context));
  if (trouble === undefined) return;
  const message = `${context.host.name} was not touched: ${trouble}.`;
  throw new Refusal({ code: 'etcd-unhealthy', message, next: advice`See what is down with: ${muster('status')}` });
}

/** This master's own API server answers, at this version if one is given, and etcd is whole. */
export async function findMasterTrouble(context: StepContext, version?: string): Promise<string | undefined> {
  const found = await context.clients.kubeOn(context.host.address).version();
  return (version ?? found) === found ? etcdTrouble(context) : `its API server is still ${found}`;
}

/** Those of this master's servers that run show the certificates that are on its disk. */
export async function findStaleCertificate(
  machine: Machine,
  onDisk: readonly Certificate[],
  { host, record }: StepContext,
): Promise<string | undefined> {
  const stale = staleServers(onDisk, await observeServed(machine, host, record));
  return stale.length === 0 ? undefined : `the old certificate is still ${formatList(stale.map(({ name }) => name))}`;
}

/** Returns a check that the Node is Ready, by a kubelet that has spoken since that check was first made. */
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

/** After etcd has been rebuilt: it has one member, and the API serves from it. */
export async function confirmSoleMember(context: StepContext): Promise<ListedMember | undefined> {
  const { etcd, kube } = context.clients;
  etcd.reroute();
  kube.reroute();
  let members: ListedMember[] = [];
  await context.awaitResult(RETURNS_MS, async () => {
    try {
      members = await etcd.members();
      // Only the cluster's own data allows this. An API server on an empty etcd would tell its version too.
      await kube.nodes.list();
      return members.length === 1 ? undefined : `etcd has ${members.length} members`;
    } catch (error) {
      return `waiting for etcd and the API (${messageOf(error)})`;
    }
  });
  return members[0];
}

async function etcdTrouble({ clients, record }: StepContext): Promise<string | undefined> {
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
