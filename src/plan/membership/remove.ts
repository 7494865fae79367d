import { advice, muster } from '../../model/advice.js';
import { DEFAULT_USER } from '../../model/login.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { ForceReason } from '../../model/record.js';
import type { StepAction, StepTarget } from '../../model/step.js';
import { canFence } from '../../model/version.js';
import { parseEndpoint } from '../../util/address.js';
import { pluralise, roleWord } from '../../util/words.js';
import type { Dependencies, PendingStep } from '../builder.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { lastMaster } from '../safety/quorum.js';
import { checkNotClone, planWipe } from '../safety/wipe-scope.js';
import { type MembershipChange, needsDrain } from './check-changes.js';
import type { CordonChain } from './cordon-chain.js';
import { hasNothingToWipe, isPastPointOfNoReturn, nothingToWipe } from './decide-host.js';
import type { Projection } from './projection.js';

/** The steps by which one host leaves, each after the one before. */
export class RemovalSteps {
  private readonly entry: MatchedHost;
  private readonly subject: StepTarget;
  private last: Dependencies = [];
  private mayBeCancelled: boolean;

  constructor(
    private readonly projection: Projection,
    private readonly change: MembershipChange,
  ) {
    const { entry, leave } = change;
    const reason = `${roleWord(entry.recorded?.role ?? '')}, ${leave?.reason}`;
    this.entry = entry;
    this.subject = { host: entry.address, name: entry.name, reason };
    this.mayBeCancelled = !isPastPointOfNoReturn(entry, projection.input);
  }

  /** Judged on the membership that the steps before this one leave. */
  refusal(): Problem | undefined {
    const { etcd, workingMasters, input } = this.projection;
    const { recorded, facts, member, name, address } = this.entry;
    const clone = recorded && !this.change.leave?.grounds ? checkNotClone(recorded, facts, input.record) : undefined;
    if (clone || recorded?.role !== 'master') return clone;
    if (workingMasters.isLast(address)) {
      return etcd.checkRemoval(member) ?? lastMaster(name);
    }
    const endpoint = parseEndpoint(input.record.identity?.endpoint ?? '')?.address ?? '';
    if (workingMasters.has(address) && [address, recorded.nodeAddress, name].includes(endpoint)) {
      return {
        code: 'is-endpoint',
        message: `${name} is the cluster's endpoint, ${endpoint}: without it, no other host reaches the API.`,
        next: 'First move controlPlaneEndpoint, in kubeadm-config, cluster-info and every kubeconfig, to an address that outlives it.',
      };
    }
    return etcd.checkRemoval(member);
  }

  /** Returns what a rejoin must follow. */
  plan(after: Dependencies, cordons?: CordonChain): Dependencies {
    const { etcd, balancers } = this.projection;
    const { impact, leave } = this.change;
    const isMaster = this.entry.recorded?.role === 'master';
    this.last = [this.last, after, balancers.removeWorker(this.entry.address)];
    if (cordons && needsDrain(this.change)) {
      this.last = [this.last, cordons.add(this.subject), isMaster ? etcd.settled : []];
      const forced = this.projection.input.request.force?.includes(this.entry.address) || undefined;
      this.next(
        { kind: 'drain', impact, forced },
        impact ? pluralise(impact.moving.length + impact.unmanaged.length, 'pod') : '',
      );
    }
    if (leave?.grounds) this.force(leave.grounds);
    else this.wipe();
    return this.last;
  }

  /** The balancers and the snapshot do not wait for the `fence`, which takes a second to act. The member's removal does. */
  leaveControlPlane(fence?: PendingStep): void {
    const { etcd, balancers, workingMasters } = this.projection;
    const { recorded, member, address } = this.entry;
    if (recorded?.role !== 'master') return;
    workingMasters.delete(address);
    if (recorded.phase !== 'tombstone') {
      balancers.removeMaster(recorded.nodeAddress);
      this.last = [this.last, balancers.update([this.last, etcd.settled])];
    }
    if (etcd.has(member)) this.last = [etcd.remove(member, this.subject, this.last, this.commit(), fence)];
  }

  private wipe(): void {
    const { recorded, node } = this.entry;
    this.leaveControlPlane();
    if (hasNothingToWipe(this.entry)) this.projection.builder.warn(nothingToWipe(this.entry));
    else this.next({ kind: 'ssh-cleanup', ...planWipe(this.entry) }, describeLogin(this.entry), this.commit());
    // Its kubelet may register between now and the wipe, so a host with no Node gets the step too.
    const mayHaveNode = node !== undefined || recorded?.phase !== 'tombstone';
    if (mayHaveNode && this.projection.input.record.identity) this.next({ kind: 'delete-node' }, '', this.commit());
    this.release();
  }

  private force(grounds: ForceReason): void {
    const { builder, input } = this.projection;
    const { name, node, recorded } = this.entry;
    const { impact } = this.change;
    const version = input.observed.api?.version;

    if (recorded?.phase !== 'tombstone' || node) {
      const leaseStamp = grounds === 'alive' ? undefined : node?.lease?.stamp;
      const word = input.request.kind === 'failover' ? 'failover.powerOffCommand has run' : CONFIRMATIONS[grounds];
      this.next({ kind: 'confirm-loss', grounds, leaseStamp }, word, this.commit());
      const fence =
        grounds !== 'reinstalled' && version && canFence(version)
          ? builder.add({ kind: 'fence', ...this.subject, detail: 'deny its kubelet all writes' }, this.last)
          : undefined;
      this.leaveControlPlane(fence);
      this.last = [this.last, fence];
      const pods = impact ? impact.moving.length + impact.unmanaged.length : 0;
      const held = impact
        ? `${pluralise(pods, 'pod')} and ${pluralise(impact.volumes, 'volume')}`
        : 'its pods and volumes';
      const releases = grounds !== 'alive';
      const action = { kind: 'force-remove', grounds, impact: releases ? impact : undefined } as const;
      this.next(action, releases ? `release ${held}, delete the Node` : 'delete the Node');
    }
    if (grounds === 'reinstalled') return this.release();

    builder.warn(advice`${name} stays unwiped${fateOf(grounds, version)} run: ${muster('node cleanup', name)}`);
  }

  private release(): void {
    if (this.entry.fenced) this.next({ kind: 'lift-fence' }, '');
    // A host that joins again keeps its record, so that its credentials and its key are never off it.
    if (!this.change.join) this.next({ kind: 'forget' }, 'drop its credentials');
  }

  /** Marks the first step that cannot be undone. */
  private commit(): true | undefined {
    const isFirst = this.mayBeCancelled;
    this.mayBeCancelled = false;
    return isFirst || undefined;
  }

  private next(action: StepAction, detail: string, pointOfNoReturn?: true): PendingStep {
    const step = this.projection.builder.add({ ...action, ...this.subject, detail, pointOfNoReturn }, this.last);
    this.last = [step];
    return step;
  }
}

function fateOf(grounds: ForceReason, version: string | undefined): string {
  const when = grounds === 'off' ? 'if it returns,' : 'when SSH works again,';
  if (version === undefined) return `; ${when}`;
  return canFence(version)
    ? `. It is fenced; ${when}`
    : `, and Kubernetes ${version} cannot fence it. If it boots, its Node comes back. Then`;
}

const CONFIRMATIONS: Readonly<Record<ForceReason, string>> = {
  off: 'on your word that the machine is off',
  reinstalled: 'on your word that its old disk is gone',
  alive: 'on your word that it may stay unwiped',
};

export function describeLogin({ probe, recorded }: MatchedHost): string {
  const login = isLoggedIn(probe) ? probe.login : recorded?.logins[0];
  return `as ${login?.user ?? DEFAULT_USER}, with the recorded ${login?.password === undefined ? 'key' : 'password'}`;
}
