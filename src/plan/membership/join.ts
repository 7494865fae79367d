import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { StepTarget } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { Dependencies, PendingStep } from '../builder.js';
import { NO_MASTER } from '../safety/cluster-guards.js';
import { planWipe } from '../safety/wipe-scope.js';
import type { MembershipChange } from './check-changes.js';
import type { Projection } from './projection.js';

/** Adds joins: masters one at a time, and workers side by side. */
export class JoinSteps {
  readonly steps: PendingStep[] = [];
  private init?: PendingStep;

  constructor(private readonly projection: Projection) {}

  /** Judged on the membership that the steps so far leave. */
  refusal({ entry, join }: MembershipChange): Problem | undefined {
    if (!join || entry.wanted?.role !== 'master') return undefined;
    return this.projection.etcd.checkAddition(entry.name, entry.member);
  }

  add(change: MembershipChange, after: Dependencies = []): void {
    const { entry, join } = change;
    if (!join || !entry.wanted) return;
    const { role, standsInFor } = entry.wanted;
    const { builder, etcd, balancers, images: imageSteps, workingMasters, input } = this.projection;
    const subject = { host: entry.address, name: entry.name, reason: `${roleWord(role)}, ${join.reason}` };
    const joining = { ...subject, role, nodeAddress: join.nodeAddress, standsInFor };
    const as = join.nodeAddress === entry.address ? [] : [`as ${join.nodeAddress}`];
    const exists = input.record.identity !== undefined || this.init !== undefined;

    if (role === 'node') {
      if (!exists || balancers.leadNowhere) {
        builder.block(entry.address, NO_MASTER);
        return;
      }
      const body = { kind: 'join', masters: balancers.current, ...joining, detail: as.join('') } as const;
      const step = builder.add(body, [
        this.undo(change, subject, imageSteps.beforeJoin(entry, subject, after)),
        this.init,
      ]);
      imageSteps.afterJoin(subject, step);
      balancers.addWorker(entry, step);
      this.steps.push(step);
      return;
    }

    const problem = this.refusal(change);
    if (problem) {
      builder.block(entry.address, problem);
      return;
    }
    const installed = imageSteps.beforeJoin(entry, subject, after);
    const step = etcd.join(entry.name, entry.member, (arithmetic, lastChange) => {
      const detail = [exists ? arithmetic : `Kubernetes ${join.version}`.trim(), ...as].filter(Boolean).join(', ');
      const action = exists
        ? ({ kind: 'join', masters: [] } as const)
        : ({ kind: 'init', version: join.version } as const);
      return builder.add({ ...action, ...joining, detail }, this.undo(change, subject, [installed, lastChange]));
    });
    imageSteps.afterJoin(subject, step);
    if (!exists) this.init = step;
    balancers.addMaster(join.nodeAddress, entry.name);
    workingMasters.add(entry.address);
    this.steps.push(step);
  }

  /** What a join that was cut short has left is wiped first. Returns what the new join must follow. */
  private undo({ entry, leave }: MembershipChange, subject: StepTarget, after: Dependencies): Dependencies {
    const { builder, input } = this.projection;
    const { recorded, facts, node } = entry;
    if (leave || recorded?.phase !== 'joining') return after;
    if (facts && hasFinishedKubeadm(facts, input.record) && (node || !input.record.identity)) return after;
    const detail = 'wipe what its join has left, unless that turns out to have finished';
    return [builder.add({ kind: 'undo-join', ...planWipe(entry), ...subject, detail }, after)];
  }
}

/** Our own kubeadm ran to its end there. An init may have done so, and then been overtaken by another master's. */
export function hasFinishedKubeadm({ joinMarker, ca }: HostFacts, { lineage, identity }: ClusterRecord): boolean {
  return (
    joinMarker?.finished === true && joinMarker.lineage === lineage && ca !== undefined && ca === (identity?.ca ?? ca)
  );
}
