import { LEASE_OVERDUE_MS, type Live, type LiveNode, renewsLease } from '../model/observed.js';
import { waitOut } from '../util/clock.js';
import type { World } from './clients.js';

/** Before a host is forced: waits until the next renewal of its lease has come, or is overdue. */
export async function settleLeases(world: World, live: Live, names: readonly string[]): Promise<Live> {
  if (!live.api) return live;
  const nodes = live.api.nodes.map(async (node) => (names.includes(node.name) ? settle(world, node) : node));
  return { ...live, api: { ...live.api, nodes: await Promise.all(nodes) } };
}

async function settle({ kube, clock }: World, node: LiveNode): Promise<LiveNode> {
  if (!renewsLease(node)) return node;
  let { lease } = node;
  await waitOut(clock, LEASE_OVERDUE_MS, async () => {
    const [now] = await kube.nodes.list(node.name);
    const renewing = now?.lease?.stamp !== node.lease?.stamp;
    lease = now?.lease && { ...now.lease, renewing };
    return renewing || !renewsLease(now) ? undefined : 'not yet overdue';
  });
  return { ...node, lease };
}
