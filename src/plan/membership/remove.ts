import { advice, muster } from '../../model/advice.js';
import { DEFAULT_USER } from '../../model/login.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { ForceReason } from '../../model/record.js';
import type { StepAction, StepTarget } from '../../model/step.js';
import { canFence } from '../../model/version.js';
import { pluralise } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { isEndpoint } from '../endpoint/wanted-endpoint.js';
import { hasNothingToWipe, isPastPointOfNoReturn, nothingToWipe } from '../inventory/host-state.js';
import { isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import { checkBash } from '../preflight/system.js';
import { checkNotClone } from '../safety/clones.js';
import { lastMaster } from '../safety/quorum.js';
import { planWipe } from '../safety/wipe-scope.js';
import type { LeavingChange } from './change.js';
import { needsDrain } from './check-changes.js';
import type { Projection } from './projection.js';

/** The steps by which one host leaves, each after the one before. */
export class RemovalSteps {
  private readonly entry: MatchedHost;
  private readonly target: StepTarget;
  private last: Dependencies = [];
  private mayBeCancelled: boolean;

  constructor(
    private readonly projection: Projection,
    private readonly change: LeavingChange,
  ) {
    const { entry, leave } = change;
    this.entry = entry;
    this.target = stepTarget(entry, leave.reason);
    this.mayBeCancelled = !isPastPointOfNoReturn(entry, projection.input);
  }

  /** Checks the removal against the cluster as the steps so far leave it. */
  refusal(): Problem | undefined {
    const { etcd, workingMasters, input } = this.projection;
    const { recorded, facts, member, name, address } = this.entry;
    const clone = recorded && !this.change.leave.grounds ? checkNotClone(recorded, facts, input.record) : undefined;
    const cannotWipe = clone ?? (this.change.leave.grounds ? undefined : checkBash(name, facts));
    if (cannotWipe || recorded?.role !== 'master') return cannotWipe;
    if (workingMasters.isLast(address)) {
      return etcd.checkRemoval(member) ?? lastMaster(name);
    }
    const endpoint = input.record.identity?.endpoint;
    if (workingMasters.has(address) && isEndpoint(recorded, endpoint)) {
      return {
        code: 'is-endpoint',
        message: `${name} is the cluster's endpoint, ${endpoint}: without it, no other host reaches the API.`,
        next: advice`In the Clusterfile, take ${name} out, and delete controlPlaneEndpoint or set it to an address that outlives ${name}. Then run: ${muster('apply')}`,
      };
    }
    return etcd.checkRemoval(member);
  }

  /** Returns what a rejoin must follow. */
  plan(after: Dependencies, cordons?: CordonChain): Dependencies {
    const { etcd, balancers } = this.projection;
    const { impact, leave } = this.change;
    this.last = [this.last, after, balancers.removeWorker(this.entry.address)];
    if (cordons && needsDrain(this.change)) {
      this.last = [this.last, cordons.add(this.target), isMaster(this.entry) ? etcd.settled : []];
      this.runFirstHooks();
      const { request } = this.projection.input;
      const forced =
        request.force?.includes(this.entry.address) || (request.kind === 'hosts' && request.rebuild) || undefined;
      this.next(
        { kind: 'drain', impact, forced },
        impact ? pluralise(impact.moving.length + impact.unmanaged.length, 'pod') : '',
      );
    }
    if (leave.grounds) this.force(leave.grounds);
    else this.wipe();
    return this.last;
  }

  /** The balancers and the snapshot run side by side. The member's removal follows both, and a `fence` that is given. */
  leaveControlPlane(fence?: PendingStep): void {
    const { etcd, balancers, vip, workingMasters } = this.projection;
    const { recorded, member, address } = this.entry;
    this.runFirstHooks();
    if (recorded?.role !== 'master') return;
    workingMasters.delete(address);
    const before = this.last;
    this.last = [this.last, vip.removeMaster(this.entry, this.change.leave.grounds !== undefined, this.last)];
    if (recorded.phase !== 'tombstone') {
      balancers.removeMaster(recorded.nodeAddress);
      this.last = [this.last, balancers.update([this.last, etcd.settled])];
    }
    if (etcd.has(member))
      this.last = [etcd.remove(member, this.target, before, this.markNoReturn(), [this.last, fence])];
  }

  /** They follow the cordon, because the cordons of all hosts form one chain, which a failed hook would break. */
  private runFirstHooks(): void {
    if (this.runsHooks) this.last = this.projection.hooks.beforeRemove(this.entry, this.target, this.last);
  }

  private get runsHooks(): boolean {
    return this.change.leave.grounds === undefined && !hasNothingToWipe(this.entry);
  }

  private wipe(): void {
    const { hooks } = this.projection;
    const { recorded, node } = this.entry;
    this.leaveControlPlane();
    if (hasNothingToWipe(this.entry)) this.projection.builder.warn(nothingToWipe(this.entry));
    else this.next({ kind: 'ssh-cleanup', ...planWipe(this.entry) }, describeLogin(this.entry), this.markNoReturn());
    // Its kubelet may register between now and the wipe, so a host with no Node gets the step too.
    const mayHaveNode = node !== undefined || recorded?.phase !== 'tombstone';
    if (mayHaveNode && this.projection.input.record.identity)
      this.next({ kind: 'delete-node' }, '', this.markNoReturn());
    if (this.runsHooks) this.last = hooks.afterRemove(this.entry, this.target, this.last);
    else hooks.skipRemoval(this.entry, 'it has no trace of this cluster');
    this.forget();
  }

  private force(grounds: ForceReason): void {
    const { builder, input } = this.projection;
    const { name, node, recorded } = this.entry;
    const { impact } = this.change;
    const version = input.observed.api?.version;

    if (recorded?.phase !== 'tombstone' || node) {
      const leaseStamp = grounds === 'alive' ? undefined : node?.lease?.stamp;
      const proof = input.request.kind === 'failover' ? 'failover.powerOffCommand has run' : CONFIRMATIONS[grounds];
      this.next({ kind: 'confirm-loss', grounds, leaseStamp }, proof, this.markNoReturn());
      const fence =
        grounds !== 'reinstalled' && version && canFence(version)
          ? builder.add({ kind: 'fence', ...this.target, detail: 'deny its kubelet all writes' }, this.last)
          : undefined;
      const releases = grounds !== 'alive';
      // A fence takes up to a second to apply. With the machine off, only the deletion of its Node needs it.
      const [fenceBeside, fenceBefore] = releases ? [fence] : [undefined, fence];
      this.leaveControlPlane(fenceBefore);
      this.last = [this.last, fenceBefore];
      const pods = impact ? impact.moving.length + impact.unmanaged.length : 0;
      const held = impact
        ? `${pluralise(pods, 'pod')} and ${pluralise(impact.volumes, 'volume')}`
        : 'its pods and volumes';
      const action = { kind: 'force-remove', grounds, impact: releases ? impact : undefined } as const;
      const removal = this.next(action, releases ? `release ${held}, delete the Node` : 'delete the Node');
      if (fenceBeside) builder.takeTurnAfter(removal, fenceBeside);
    }
    this.projection.hooks.skipRemoval(this.entry, WHY_NO_HOOKS[grounds]);
    if (grounds === 'reinstalled') return this.forget();

    builder.warn(advice`${name} stays unwiped${describeFence(grounds, version)} run: ${muster('node cleanup', name)}`);
    if (recorded?.role === 'master')
      builder.warn(
        advice`A master that stays unwiped keeps the CA keys. If its disk may be in other hands, run: ${muster('certs rotate-ca')}`,
      );
  }

  private forget(): void {
    if (this.entry.fenced) this.next({ kind: 'lift-fence' }, '');
    // A host that joins again keeps its record, so that its credentials and its host key are never lost.
    if (!this.change.join) this.next({ kind: 'forget' }, 'drop its credentials');
  }

  /** True only the first time: for the first step that cannot be undone. */
  private markNoReturn(): true | undefined {
    const isFirst = this.mayBeCancelled;
    this.mayBeCancelled = false;
    return isFirst || undefined;
  }

  private next(action: StepAction, detail: string, pointOfNoReturn?: true): PendingStep {
    const step = this.projection.builder.add({ ...action, ...this.target, detail, pointOfNoReturn }, this.last);
    this.last = [step];
    return step;
  }
}

function describeFence(grounds: ForceReason, version: string | undefined): string {
  const when = grounds === 'off' ? 'if it returns,' : 'when SSH works again,';
  if (version === undefined) return `; ${when}`;
  return canFence(version)
    ? `. It is fenced; ${when}`
    : `, and Kubernetes ${version} cannot fence it. If it boots, its Node comes back. Then`;
}

const CONFIRMATIONS: Readonly<Record<ForceReason, string>> = {
  off: 'you confirm that the machine is off',
  reinstalled: 'you confirm that its old disk is gone',
  alive: 'you confirm that it may stay unwiped',
};

const WHY_NO_HOOKS: Readonly<Record<ForceReason, string>> = {
  off: 'it is dead. They run if it is wiped later',
  reinstalled: 'its old disk is gone',
  alive: 'muster cannot log in to it. They run if it is wiped later',
};

export function describeLogin({ probe, recorded }: MatchedHost): string {
  const login = isLoggedIn(probe) ? probe.login : recorded?.logins[0];
  return `as ${login?.user ?? DEFAULT_USER}, with the recorded ${login?.password === undefined ? 'key' : 'password'}`;
}

/** Every host that leaves is cordoned before any is drained, so that no pod moves to a host that is leaving too. */
export class CordonChain {
  private readonly steps: PendingStep[];
  /** Holds the last cordon. The cordons form a chain, because listing each one in each drain would square the plan's size. */
  private readonly last: PendingStep[] = [];

  constructor(
    builder: PlanBuilder,
    private readonly after: Dependencies,
  ) {
    this.steps = builder.reserve();
  }

  /** Returns what the host's drain must follow. */
  add(target: StepTarget): Dependencies {
    const previous = this.steps.at(-1);
    const step = {
      body: { kind: 'cordon', ...target, detail: '' },
      after: previous ? [previous] : this.after,
    } as const;
    this.steps.push(step);
    this.last[0] = step;
    return this.last;
  }
}
