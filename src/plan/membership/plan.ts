import type { Plan } from '../../model/step.js';
import type { AddonSteps } from '../addons/steps.js';
import type { PlanBuilder } from '../builder.js';
import { addDriftSteps } from '../drift/rules.js';
import { type Inventory, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import type { MembershipChange } from './change.js';
import { checkHostChanges } from './check-changes.js';
import { JoinSteps } from './join.js';
import { type Projection, startProjection } from './projection.js';
import { RemovalOrder } from './removal-order.js';
import { addWarnings } from './warnings.js';

/** For a command that names the hosts that may change, and does not apply the Clusterfile as a whole. */
export function planMembership(input: PlanInput): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) =>
    addMembershipSteps(input, inventory, builder),
  );
}

/** Every join and removal of every command is planned here. */
export function addMembershipSteps(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  addons?: AddonSteps,
): void {
  const changes = checkHostChanges(input, inventory, builder);
  const projection = startProjection(input, inventory, builder, changes);
  orderSteps(projection, changes, addons);
  addWarnings(input, inventory, changes, builder);
}

/** The whole order of a plan. Steps that do not depend on each other still run side by side. */
function orderSteps(projection: Projection, changes: readonly MembershipChange[], addons?: AddonSteps): void {
  const { balancers, etcd, firewalls, hooks, images, vip } = projection;
  const joins = new JoinSteps(projection);
  const removals = new RemovalOrder(projection, joins, changes);

  // 1. Make room: etcd takes one learner at a time, and joins need a registry on a host that stays.
  removeAbandonedLearners(projection, changes);
  images.placeRegistry(({ entry, join }) => hooks.beforeJoin(join.role, stepTarget(entry, join.reason), []));
  // 2. Repair what the pods that are about to move will need.
  addDriftSteps(projection, 'before');
  // 3. Call off the removals of hosts that are wanted again.
  removals.cancel();
  // 4. Remove dead hosts and dead members, because etcd takes no new member while it has one.
  const mayRejoin = removals.removeDead();
  // 5. Join new hosts, masters first, and lead the workers' balancers to them.
  joins.addAll(changes, mayRejoin);
  vip.shareWithNewMasters();
  // 6. Drain and remove live hosts, masters last. Those that change their role join again.
  removals.removeLive();
  balancers.finish(etcd.settled);
  // The firewalls open for the new hosts before everything else, and close here to those that have left.
  firewalls.finish(projection.inventory);
  // 7. Repair the hosts that stay.
  addDriftSteps(projection, 'after');
  hooks.finishEarlierJoins(projection.staying);
  vip.finish([etcd.settled, firewalls.settled]);
  // 8. Install the pod network, and then the cluster images' applications on the finished cluster.
  images.installApplications([joins.steps, addons?.addFirstNetwork()], projection.workingMaster());
}

/** A learner of ours whose host has gone quiet stops every other master's join, and removing it risks nothing. */
function removeAbandonedLearners({ etcd, inventory }: Projection, changes: readonly MembershipChange[]): void {
  if (!changes.some(({ join }) => join?.role === 'master')) return;
  for (const entry of inventory.entries) {
    const { member, recorded } = entry;
    const isAbandoned =
      member?.learner && recorded?.phase === 'joining' && !changes.some((change) => change.entry === entry);
    if (isAbandoned) etcd.remove(member, stepTarget(entry, 'left half joined'), []);
  }
}
