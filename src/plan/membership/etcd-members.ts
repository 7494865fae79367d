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
    return [this.lastChange];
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

  remove(
    member: Member,
    target: StepTarget,
    after: Dependencies,
    pointOfNoReturn?: true,
    fence?: PendingStep,
  ): PendingStep {
    if (!member.learner) {
      const detail = 'save an encrypted snapshot first';
      this.snapshot ??= this.builder.add({ kind: 'etcd-snapshot', ...target, detail }, [after, this.lastChange]);
    }
    const change = this.change(this.members.filter(({ id }) => id !== member.id));
    const detail = `${member.id}, ${member.learner ? 'a learner' : change}`;
    const body = { kind: 'etcd-member-remove', memberId: member.id, ...target, detail, pointOfNoReturn } as const;
    return (this.lastChange = this.builder.add(body, [after, fence, this.snapshot, this.lastChange]));
  }

  /** `add` makes the step. It gets a phrase such as `healthy 1/1 → 2/2`, and what the step must follow. */
  join(
    name: string,
    own: Member | undefined,
    add: (healthChange: string | undefined, after: Dependencies) => PendingStep,
  ): PendingStep {
    const others = this.members.filter(({ id }) => id !== own?.id);
    const member = { id: `planned ${name}`, name, learner: false, healthy: true };
    return (this.lastChange = add(this.isOurs ? this.change([...others, member]) : undefined, [this.lastChange]));
  }

  private change(members: readonly MemberHealth[]): string {
    const healthChange = `healthy ${formatHealthyVoters(this.members)} → ${formatHealthyVoters(members)}`;
    this.members = members;
    return healthChange;
  }
}
