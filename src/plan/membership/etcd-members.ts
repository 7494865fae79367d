import { isInMaintenance } from '../../model/downtime.js';
import type { Member } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { HostRecord } from '../../model/record.js';
import type { StepTarget } from '../../model/step.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { inMaintenance } from '../inventory/explain.js';
import type { PlanInput } from '../plan-input.js';
import { checkAddition, checkRemoval, formatHealthyVoters, type MemberHealth } from '../safety/quorum.js';

/** etcd's members as each step of a plan will leave them. Changes go one at a time. */
export class ProjectedEtcd {
  private members: readonly MemberHealth[];
  private readonly isOurs: boolean;
  private readonly resting: readonly HostRecord[];
  private lastChange?: PendingStep;
  /** The joins since `lastChange`. They run side by side, and take turns only at etcd. */
  private joins: PendingStep[] = [];
  private snapshot?: PendingStep;

  constructor(
    private readonly builder: PlanBuilder,
    { observed, record, desired }: PlanInput,
  ) {
    this.members = observed.etcd?.members ?? [];
    this.resting = [...record.hosts.values()].filter(isInMaintenance);
    this.isOurs = !(record.identity ?? desired).externalEtcd;
  }

  /** What the next change must follow. */
  get settled(): Dependencies {
    return this.joins.length > 0 ? [...this.joins] : [this.lastChange];
  }

  has(member: Member | undefined): member is Member {
    return this.members.some(({ id }) => id === member?.id);
  }

  checkRemoval(member: Member | undefined): Problem | undefined {
    return this.has(member) ? (checkRemoval(this.members, member.id) ?? this.checkMaintenance(member)) : undefined;
  }

  /** A master in maintenance may be switched off at any time, so the quorum must not come to depend on it. */
  private checkMaintenance(leaving: Member): Problem | undefined {
    const others = this.resting.filter(({ memberId }) => memberId !== leaving.id);
    const members = this.members.map((each) =>
      others.some(({ memberId }) => memberId === each.id) ? { ...each, healthy: false } : each,
    );
    if (!others[0] || !leaving.healthy || !checkRemoval(members, leaving.id)) return undefined;
    return inMaintenance(others[0], `Once ${leaving.name} has left, etcd would have no quorum without it`);
  }

  /** `own` is the member that an unfinished join of the same host has left. */
  checkAddition(name: string, own: Member | undefined): Problem | undefined {
    const others = this.members.filter(({ id }) => id !== own?.id);
    return checkAddition(others, name);
  }

  /** The snapshot follows only `after`. The removal also waits for the steps that have `prepared` the cluster for it. */
  remove(
    member: Member,
    target: StepTarget,
    after: Dependencies,
    pointOfNoReturn?: true,
    prepared?: Dependencies,
  ): PendingStep {
    if (!member.learner) {
      const detail = 'save an encrypted snapshot first';
      this.snapshot ??= this.builder.add({ kind: 'etcd-snapshot', ...target, detail }, [after, this.settled]);
    }
    const change = this.change(this.members.filter(({ id }) => id !== member.id));
    const detail = `${member.id}, ${member.learner ? 'a learner' : change}`;
    const body = { kind: 'etcd-member-remove', memberId: member.id, ...target, detail, pointOfNoReturn } as const;
    return this.standAlone(this.builder.add(body, [after, prepared, this.snapshot, this.settled]));
  }

  /**
   * `add` makes the step. It gets a phrase such as `healthy 1/1 → 2/2`, and what the step must follow. A join that is
   * `alone` runs beside no other.
   */
  join(
    name: string,
    own: Member | undefined,
    alone: boolean,
    add: (healthChange: string | undefined, after: Dependencies) => PendingStep,
  ): PendingStep {
    const others = this.members.filter(({ id }) => id !== own?.id);
    const member = { id: `planned ${name}`, name, learner: false, healthy: true };
    const healthChange = this.isOurs ? this.change([...others, member]) : undefined;
    if (alone) return this.standAlone(add(healthChange, this.settled));

    const earlier = this.joins.at(-1);
    const step = add(
      earlier && healthChange ? `joins etcd after ${earlier.body.name}, ${healthChange}` : healthChange,
      [this.lastChange],
    );
    if (earlier && this.isOurs) this.builder.takeTurnAfter(step, earlier);
    this.joins.push(step);
    return step;
  }

  private standAlone(step: PendingStep): PendingStep {
    this.joins = [];
    return (this.lastChange = step);
  }

  private change(members: readonly MemberHealth[]): string {
    const healthChange = `healthy ${formatHealthyVoters(this.members)} → ${formatHealthyVoters(members)}`;
    this.members = members;
    return healthChange;
  }
}
