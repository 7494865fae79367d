import { sortBy } from '../../util/group.js';
import type { Dependencies } from '../builder.js';
import { startRuntimeForDrain } from '../drift/host.js';
import { isMaster, stepTarget } from '../inventory/match-hosts.js';
import type { JoiningChange, LeavingChange, MembershipChange } from './change.js';
import { needsDrain } from './check-changes.js';
import type { JoinSteps } from './join.js';
import type { Projection } from './projection.js';
import { CordonChain, RemovalSteps } from './remove.js';

/** Decides when each host leaves. `RemovalSteps` says how. */
export class RemovalOrder {
  /** A removal that is refused is dropped from here, so that it is refused only once. */
  private readonly removals: Map<LeavingChange, RemovalSteps>;

  constructor(
    private readonly projection: Projection,
    private readonly joins: JoinSteps,
    private readonly changes: readonly MembershipChange[],
  ) {
    const leaving = changes.filter((change) => change.leave !== undefined);
    this.removals = new Map(leaving.map((change) => [change, new RemovalSteps(projection, change)]));
  }

  cancel(): void {
    const { builder, balancers, vip } = this.projection;
    for (const { entry } of this.changes.filter(({ kind }) => kind === 'cancel-removal')) {
      const { recorded } = entry;
      const detail = recorded?.removal?.ourCordon && !recorded.maintenance ? 'lift our cordon' : '';
      builder.add({ kind: 'cancel-removal', ...stepTarget(entry, 'stays after all'), detail });
      if (recorded?.role !== 'master') continue;
      balancers.addMaster(recorded.nodeAddress, entry.name);
      vip.keepMaster();
    }
  }

  /**
   * Removes the hosts that need no drain and have no healthy etcd member, those with a dead member first. A master that
   * is to be drained loses only its dead member here. Returns the hosts that join again, with what each must follow.
   */
  removeDead(): Map<JoiningChange, Dependencies> {
    const mayRejoin = new Map<JoiningChange, Dependencies>();
    const unhealthy = [...this.removals.keys()].filter((change) => !hasHealthyMember(change));
    for (const change of sortBy(unhealthy, ({ entry }) => (entry.member ? 0 : 1))) {
      if (needsDrain(change)) {
        if (change.entry.member) this.unlessRefused(change)?.leaveControlPlane();
        continue;
      }
      const removed = this.unlessRefused(change)?.plan([]);
      if (removed && change.join) mayRejoin.set(change, removed);
    }
    return mayRejoin;
  }

  /** Removes the rest, once the new hosts can take their pods. Masters leave one at a time. */
  removeLive(): void {
    const { joins } = this;
    const { builder, images } = this.projection;
    const live = [...this.removals.keys()].filter((change) => needsDrain(change) || hasHealthyMember(change));
    const runtimes = live.flatMap((change) => startRuntimeForDrain(change, this.projection) ?? []);
    const cordons = new CordonChain(builder, [[...joins.steps], images.registryHasMoved, runtimes]);
    const firstRejoin = joins.steps.length;

    let lastMaster: Dependencies = [];
    for (const change of sortBy(live, leaveRank)) {
      // A drain follows the cordons, which already follow the first joins and the registry.
      const after = needsDrain(change) ? joins.steps.slice(firstRejoin) : [...joins.steps, images.registryHasMoved];
      const removed = this.unlessRefused(change)?.plan([after, isMaster(change.entry) ? lastMaster : []], cordons);
      if (!removed) continue;
      if (isMaster(change.entry)) lastMaster = removed;
      if (change.join) joins.add(change, removed);
    }
  }

  /** Checks the removal against the cluster as the steps so far leave it. */
  private unlessRefused(change: LeavingChange): RemovalSteps | undefined {
    const removal = this.removals.get(change);
    const { entry, leave } = change;
    // A host is not wiped for a join that would be refused, unless it is lost already or its dead member is in the way.
    const leavesAnyway = leave.grounds !== undefined || (entry.member !== undefined && !hasHealthyMember(change));
    const refusal = removal && (removal.refusal() ?? (leavesAnyway ? undefined : this.joins.refusal(change)));
    if (!refusal) return removal;
    this.projection.builder.block(entry.address, refusal);
    this.removals.delete(change);
    return undefined;
  }
}

function hasHealthyMember({ entry: { member } }: MembershipChange): boolean {
  return member?.healthy === true && !member.learner;
}

/** Hosts that come back as masters go first, and masters that leave for good go last, so that one is always there. */
function leaveRank({ entry, join }: LeavingChange): number {
  if (join) return join.role === 'master' ? 0 : 1;
  return entry.role === 'node' ? 2 : 3;
}
