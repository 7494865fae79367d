import { advice, muster } from '../../model/advice.js';
import { withoutOwned } from '../../model/group.js';
import type { Problem } from '../../model/problem.js';
import type { RecordFields } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { type Inventory, isMaster, isWorking, type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** Kubernetes's controllers set and lift these by themselves. */
const MANAGED_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** Drains a host, takes it out of the cluster, wipes it, and joins it again under its name. */
export function planRebuild(input: PlanInput, address: string): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    const entry = inventory.entries.find((each) => each.address === address);
    const problem = checkRebuild(entry, address, inventory);
    if (problem) return builder.block(address, problem);
    addMembershipSteps(input, inventory, builder);
    if (entry?.node?.cordoned && !entry.recorded?.removal)
      builder.warn(`${entry.name} is cordoned now, and will not be afterwards.`);
  });
}

/** Saves what the new Node must get, unless an earlier run has: by now the Node may be a new one. */
export function recordRebuild(input: PlanInput, address: string): RecordFields {
  const { rebuilds = [] } = input.record;
  const entry = matchHosts(input).entries.find((each) => each.address === address);
  if (!entry?.node || (entry.recorded?.phase !== 'joined' && rebuilds.some((each) => each.address === address)))
    return {};
  const { name, owned } = entry.node;
  // What it has from its group comes from the Clusterfile again.
  const { labels, taints: found } = withoutOwned(entry.node, owned);
  const taints = found
    .filter(({ key }) => !MANAGED_TAINT.test(key))
    .map(({ key, value, effect }) => ({ key, value, effect }));
  return { rebuilds: [...rebuilds.filter((each) => each.address !== address), { address, name, labels, taints }] };
}

function checkRebuild(entry: MatchedHost | undefined, address: string, { entries }: Inventory): Problem | undefined {
  if (!entry?.wanted) {
    const message = `${entry?.name ?? address} is not a master or a worker in the Clusterfile, so it would not join again.`;
    return {
      code: 'bad-input',
      message,
      next: advice`List it, or take it out with: ${muster('node remove', address)}`,
    };
  }
  if (!isMaster(entry) || entries.some((other) => other !== entry && isMaster(other) && isWorking(other)))
    return undefined;
  return {
    code: 'only-master',
    message: `${entry.name} is the only master that works, so there would be no cluster for it to join.`,
    next: advice`First list another master in the Clusterfile, and run: ${muster('apply')}`,
  };
}
