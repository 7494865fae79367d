import type { Plan } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { Dependencies, PlanBuilder } from '../builder.js';
import type { Inventory } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkHostChanges, type MembershipChange, needsDrain } from './check-changes.js';
import { CordonChain } from './cordon-chain.js';
import { JoinSteps } from './join.js';
import { type Projection, startProjection } from './projection.js';
import { RemovalSteps } from './remove.js';
import { addWarnings } from './warnings.js';

/** For a command that names the hosts that may change, and does not apply the Clusterfile as a whole. */
export function planMembership(input: PlanInput): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) =>
    addMembershipSteps(input, inventory, builder),
  );
}

/** From the hosts that are wanted to the steps that get there. Every join and removal is planned here. */
export function addMembershipSteps(input: PlanInput, inventory: Inventory, builder: PlanBuilder): void {
  const changes = checkHostChanges(input, inventory, builder);
  const projection = startProjection(input, inventory, builder, changes);
  clearAbandonedLearners(projection, inventory, changes);
  orderSteps(projection, inventory, changes);
  addWarnings(input, inventory, changes, builder);
}

/** The whole order of a plan. */
function orderSteps(projection: Projection, inventory: Inventory, changes: readonly MembershipChange[]): void {
  const { builder, etcd, balancers, images: imageSteps, workingMasters } = projection;
  const joins = new JoinSteps(projection);
  const removals = new Map(
    changes.filter(({ leave }) => leave).map((change) => [change, new RemovalSteps(projection, change)]),
  );
  const mayLeave = (change: MembershipChange): RemovalSteps | undefined => {
    // A host is not wiped for a join that would be refused. One whose member is in the way, or is lost, leaves first.
    const leavesAnyway =
      change.leave?.grounds !== undefined || (change.entry.member !== undefined && lacksHealthyMember(change));
    const removal = removals.get(change);
    const refusal = removal && (removal.refusal() ?? (leavesAnyway ? undefined : joins.refusal(change)));
    if (refusal) builder.block(change.entry.address, refusal);
    if (refusal) removals.delete(change);
    return removals.get(change);
  };
  const lacksHealthyMember = ({ entry }: MembershipChange): boolean =>
    entry.member?.healthy !== true || entry.member.learner;
  const leavesGracefully = (change: MembershipChange): boolean =>
    needsDrain(change) || (change.leave !== undefined && !lacksHealthyMember(change));

  // 1. Removals that were called off, and the registry, which joins need and a leaving host may have.
  imageSteps.placeRegistry();
  for (const { entry } of changes.filter(({ cancel }) => cancel)) {
    const reason = `${roleWord(entry.recorded?.role ?? '')}, stays after all`;
    const detail = entry.recorded?.removal?.ourCordon ? 'lift our cordon' : '';
    builder.add({ kind: 'cancel-removal', host: entry.address, name: entry.name, reason, detail });
    if (entry.recorded?.role === 'master') balancers.addMaster(entry.recorded.nodeAddress, entry.name);
  }

  // 2. Dead hosts and dead members leave, because etcd takes no new member while it has one.
  const arrivals = new Map(
    changes.filter(({ join, leave }) => join && !leave).map((change): [MembershipChange, Dependencies] => [change, []]),
  );
  const ailing = changes.filter((change) => change.leave && lacksHealthyMember(change));
  for (const change of ailing.sort((a, b) => Number(!a.entry.member) - Number(!b.entry.member))) {
    if (leavesGracefully(change)) {
      if (change.entry.member) mayLeave(change)?.leaveControlPlane();
      continue;
    }
    const gone = mayLeave(change)?.plan([]);
    if (gone && change.join) arrivals.set(change, gone);
  }

  // 3. Joins. A master that is half joined goes first, since etcd has room for one learner.
  const rank = ({ entry }: MembershipChange): number =>
    entry.wanted?.role === 'node' ? 2 : Number(entry.recorded?.phase !== 'joining');
  for (const [change, gone] of [...arrivals].sort(([a], [b]) => rank(a) - rank(b))) joins.add(change, gone);
  if (joins.steps.some(({ body }) => 'role' in body && body.role === 'master')) balancers.update(etcd.settled);

  // 4. Live hosts leave: first those that come back as masters, and masters last, so that one is always there.
  const cordons = new CordonChain(builder, [[...joins.steps], imageSteps.registryHasMoved]);
  const firstRejoin = joins.steps.length;
  const turn = ({ entry, join }: MembershipChange): number => {
    if (join) return entry.wanted?.role === 'master' ? 0 : 1;
    return entry.recorded?.role === 'node' ? 2 : 3;
  };
  let lastMaster: Dependencies = [];
  for (const change of changes.filter(leavesGracefully).sort((a, b) => turn(a) - turn(b))) {
    const isMaster = change.entry.recorded?.role === 'master';
    const earlierJoins = joins.steps.slice(needsDrain(change) ? firstRejoin : 0);
    const gone = mayLeave(change)?.plan(
      [earlierJoins, needsDrain(change) ? [] : imageSteps.registryHasMoved, isMaster ? lastMaster : []],
      cordons,
    );
    if (gone && isMaster) lastMaster = gone;
    if (gone) joins.add(change, gone);
  }
  balancers.finish(etcd.settled);
  imageSteps.finish(
    joins.steps,
    inventory.entries.find(({ address }) => workingMasters.has(address)),
  );
}

/** A learner of ours whose host has gone quiet stops every other master's join, and removing it risks nothing. */
function clearAbandonedLearners(
  { etcd }: Projection,
  inventory: Inventory,
  changes: readonly MembershipChange[],
): void {
  if (!changes.some(({ join, entry }) => join && entry.wanted?.role === 'master')) return;
  for (const entry of inventory.entries) {
    const { member, recorded, address, name } = entry;
    const isAbandoned =
      member?.learner && recorded?.phase === 'joining' && !changes.some((change) => change.entry === entry);
    if (isAbandoned) {
      etcd.remove(member, { host: address, name, reason: 'master, left half joined' }, []);
    }
  }
}
