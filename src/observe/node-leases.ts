import { hasFreshLease, LEASE_OVERDUE_MS, type Observed, type ObservedNode } from '../model/observed.js';
import { pollUntilDone } from '../util/clock.js';
import type { Clients } from './clients.js';

/** Waits until each named Node has renewed its lease or is overdue. It runs before a host is forced out. */
export async function watchLeases(clients: Clients, observed: Observed, names: readonly string[]): Promise<Observed> {
  if (!observed.api) return observed;
  const nodes = observed.api.nodes.map(async (node) =>
    names.includes(node.name) ? awaitRenewal(clients, node) : node,
  );
  return { ...observed, api: { ...observed.api, nodes: await Promise.all(nodes) } };
}

async function awaitRenewal({ kube, clock }: Clients, node: ObservedNode): Promise<ObservedNode> {
  if (!hasFreshLease(node)) return node;
  let { lease } = node;
  await pollUntilDone(clock, LEASE_OVERDUE_MS, async () => {
    const [now] = await kube.nodes.list(node.name);
    const renewalSeen = now?.lease?.stamp !== node.lease?.stamp;
    lease = now?.lease && { ...now.lease, renewalSeen };
    return renewalSeen || !hasFreshLease(now) ? undefined : 'not yet overdue';
  });
  return { ...node, lease };
}
