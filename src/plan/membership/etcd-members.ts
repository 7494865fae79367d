import type { Member } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { Subject } from '../../model/step.js';
import type { After, Draft, DraftStep } from '../builder.js';
import type { Situation } from '../plan-input.js';
import { checkAddition, checkRemoval, type Seat, tally } from '../safety/quorum.js';

/** etcd's members as each step of a plan will leave them. Changes go one at a time. */
export class Membership {
  private seats: readonly Seat[];
  private readonly isOurs: boolean;
  private lastChange?: DraftStep;
  private snapshot?: DraftStep;

  constructor(
    private readonly draft: Draft,
    { live, record, desired }: Situation,
  ) {
    this.seats = live.etcd?.members ?? [];
    this.isOurs = !(record.identity ?? desired).externalEtcd;
  }

  /** What the next change must follow. */
  get settled(): After {
    return [this.lastChange];
  }

  has(member: Member | undefined): member is Member {
    return this.seats.some(({ id }) => id === member?.id);
  }

  checkRemoval(member: Member | undefined): Problem | undefined {
    return this.has(member) ? checkRemoval(this.seats, member.id) : undefined;
  }

  /** `own` is what an unfinished join of the same host has left. */
  checkAddition(name: string, own: Member | undefined): Problem | undefined {
    const others = this.seats.filter(({ id }) => id !== own?.id);
    return checkAddition(others, name);
  }

  remove(member: Member, subject: Subject, after: After, pointOfNoReturn?: true, fence?: DraftStep): DraftStep {
    if (!member.learner) {
      const detail = 'save a sealed copy of etcd first';
      this.snapshot ??= this.draft.add({ kind: 'etcd-snapshot', ...subject, detail }, [after, this.lastChange]);
    }
    const change = this.change(this.seats.filter(({ id }) => id !== member.id));
    const detail = `${member.id}, ${member.learner ? 'a learner' : change}`;
    const body = { kind: 'etcd-member-remove', memberId: member.id, ...subject, detail, pointOfNoReturn } as const;
    return (this.lastChange = this.draft.add(body, [after, fence, this.snapshot, this.lastChange]));
  }

  /** `add` makes the step from the arithmetic, and from what it must follow. */
  join(
    name: string,
    own: Member | undefined,
    add: (arithmetic: string | undefined, after: After) => DraftStep,
  ): DraftStep {
    const others = this.seats.filter(({ id }) => id !== own?.id);
    const seat = { id: `planned ${name}`, name, learner: false, healthy: true };
    return (this.lastChange = add(this.isOurs ? this.change([...others, seat]) : undefined, [this.lastChange]));
  }

  private change(seats: readonly Seat[]): string {
    const arithmetic = `healthy ${tally(this.seats)} → ${tally(seats)}`;
    this.seats = seats;
    return arithmetic;
  }
}
