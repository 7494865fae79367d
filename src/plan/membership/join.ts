import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Subject } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { After, DraftStep } from '../builder.js';
import { NO_MASTER } from '../safety/cluster-guards.js';
import { planWipe } from '../safety/wipe-scope.js';
import type { Move } from './check-changes.js';
import type { Course } from './projection.js';

/** Adds joins: masters one at a time, and workers side by side. */
export class Joins {
  readonly steps: DraftStep[] = [];
  private init?: DraftStep;

  constructor(private readonly course: Course) {}

  /** Judged on the membership that the steps so far leave. */
  refusal({ entry, join }: Move): Problem | undefined {
    if (!join || entry.wanted?.role !== 'master') return undefined;
    return this.course.membership.checkAddition(entry.name, entry.member);
  }

  add(move: Move, after: After = []): void {
    const { entry, join } = move;
    if (!join || !entry.wanted) return;
    const { role, standsInFor } = entry.wanted;
    const { draft, membership, balancers, installs, workingMasters, situation } = this.course;
    const subject = { host: entry.address, name: entry.name, reason: `${roleWord(role)}, ${join.reason}` };
    const joining = { ...subject, role, nodeAddress: join.nodeAddress, standsInFor };
    const as = join.nodeAddress === entry.address ? [] : [`as ${join.nodeAddress}`];
    const exists = situation.record.identity !== undefined || this.init !== undefined;

    if (role === 'node') {
      if (!exists || balancers.leadNowhere) {
        draft.block(entry.address, NO_MASTER);
        return;
      }
      const body = { kind: 'join', masters: balancers.current, ...joining, detail: as.join('') } as const;
      const step = draft.add(body, [this.undo(move, subject, installs.beforeJoin(entry, subject, after)), this.init]);
      installs.afterJoin(subject, step);
      balancers.addWorker(entry, step);
      this.steps.push(step);
      return;
    }

    const problem = this.refusal(move);
    if (problem) {
      draft.block(entry.address, problem);
      return;
    }
    const installed = installs.beforeJoin(entry, subject, after);
    const step = membership.join(entry.name, entry.member, (arithmetic, lastChange) => {
      const detail = [exists ? arithmetic : `Kubernetes ${join.version}`.trim(), ...as].filter(Boolean).join(', ');
      const action = exists
        ? ({ kind: 'join', masters: [] } as const)
        : ({ kind: 'init', version: join.version } as const);
      return draft.add({ ...action, ...joining, detail }, this.undo(move, subject, [installed, lastChange]));
    });
    installs.afterJoin(subject, step);
    if (!exists) this.init = step;
    balancers.addMaster(join.nodeAddress, entry.name);
    workingMasters.add(entry.address);
    this.steps.push(step);
  }

  /** What a join that was cut short has left is wiped first. Returns what the new join must follow. */
  private undo({ entry, leave }: Move, subject: Subject, after: After): After {
    const { draft, situation } = this.course;
    const { recorded, facts, node } = entry;
    if (leave || recorded?.phase !== 'joining') return after;
    if (facts && hasFinishedKubeadm(facts, situation.record) && (node || !situation.record.identity)) return after;
    const detail = 'wipe what its join has left, unless that turns out to have finished';
    return [draft.add({ kind: 'undo-join', ...planWipe(entry), ...subject, detail }, after)];
  }
}

/** Our own kubeadm ran to its end there. An init may have done so, and then been overtaken by another master's. */
export function hasFinishedKubeadm({ claim, ca }: HostFacts, { lineage, identity }: ClusterRecord): boolean {
  return claim?.finished === true && claim.lineage === lineage && ca !== undefined && ca === (identity?.ca ?? ca);
}
