import { majorityOf } from '../../model/majority.js';
import type { Member } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { list } from '../../util/words.js';

export type Seat = Pick<Member, 'id' | 'name' | 'learner' | 'healthy' | 'unknown'>;

/**
 * A removal is itself an etcd write, so today's voters must be able to commit it, and those left must be able to carry
 * on. With A and B up and C down, removing C is safe (2 of 2), but removing B strands A (1 of 2).
 */
export function checkRemoval(members: readonly Seat[], id: string): Problem | undefined {
  const leaving = members.find((member) => member.id === id);
  const left = members.filter((member) => member !== leaving);
  // It is refused all the same, but a member that is only slow is not to be removed by force.
  const hopeful = (seats: readonly Seat[]): Seat[] =>
    seats.map((each) => (each.unknown ? { ...each, healthy: true } : each));
  const isSafe = (now: readonly Seat[], after: readonly Seat[]): boolean =>
    hasQuorum(now) && (!leaving || hasQuorum(after));
  if (!isSafe(members, left) && isSafe(hopeful(members), hopeful(left)))
    return unknownHealth(hasQuorum(members) ? 'would-lose-quorum' : 'no-quorum', members);
  if (!hasQuorum(members)) {
    const message = `etcd has no quorum: ${tally(members)} members are healthy.`;
    return { code: 'no-quorum', message, next: 'See what is down with: muster status' };
  }
  if (!leaving || hasQuorum(left)) return undefined;
  if (votersOf(left).length === 0) return lastMaster(labelOf(leaving));
  const down = downAmong(left);
  return {
    code: 'would-lose-quorum',
    message:
      `Removing ${labelOf(leaving)} would cost etcd its quorum (healthy ${tally(members)} → ${tally(left)}), ` +
      `because ${list(down.map(labelOf))} ${down.length === 1 ? 'is' : 'are'} down. No flag overrides this.`,
    next: clearFirst(down),
  };
}

/** etcd takes a new member, even a learner, only while every voter is connected, and one learner at a time. */
export function checkAddition(members: readonly Seat[], name: string): Problem | undefined {
  const inTheWay = members.filter((member) => member.learner || !member.healthy);
  if (inTheWay.length === 0) return undefined;
  if (inTheWay.every(({ unknown }) => unknown)) return unknownHealth('etcd-unhealthy', members);
  return {
    code: 'etcd-unhealthy',
    message: `${name} cannot join as a master while etcd has a member that is down or half joined: ${list(inTheWay.map(labelOf))}.`,
    next: clearFirst(inTheWay),
  };
}

/** Whether etcd keeps its quorum while this member, which stays a voter, is down. */
export function hasQuorumWithout(members: readonly Seat[], down: Seat | undefined): boolean {
  return hasQuorum(members.map((member) => (member === down ? { ...member, healthy: false } : member)));
}

export function lastMaster(name: string): Problem {
  return {
    code: 'last-master',
    message: `${name} is the last working master, and no flag removes that.`,
    next: 'Repair or join another master first. To take the whole cluster down, run: muster reset',
  };
}

/** `2/3`: the healthy voters among all voters. */
export function tally(members: readonly Seat[]): string {
  const voters = votersOf(members);
  return `${voters.filter(({ healthy }) => healthy).length}/${voters.length}`;
}

export function labelOf({ name, id }: Seat): string {
  return name === '' ? `member ${id}` : name;
}

// Unknown health counts as down: a wrong refusal costs a retry, and a wrong approval an outage.
function hasQuorum(members: readonly Seat[]): boolean {
  const voters = votersOf(members);
  return voters.filter(({ healthy }) => healthy).length >= majorityOf(voters.length);
}

function votersOf(members: readonly Seat[]): Seat[] {
  return members.filter(({ learner }) => !learner);
}

function downAmong(members: readonly Seat[]): Seat[] {
  return votersOf(members).filter(({ healthy }) => !healthy);
}

function unknownHealth(code: string, members: readonly Seat[]): Problem {
  const names = list(members.filter(({ unknown }) => unknown).map(labelOf));
  return {
    code,
    message: `The etcd on ${names} did not answer in time. Unknown health counts as down, so etcd's members stay as they are, for the quorum's sake. No flag overrides this.`,
    next: `Look at the load and the disk on ${names}, and run this again. To wait longer for each answer, add: --connect-timeout 15s`,
  };
}

function clearFirst(members: readonly Seat[]): string {
  const commands = members.map(({ name, id }) =>
    name === '' ? `muster etcd remove-member ${id}` : `muster node remove ${name} --force`,
  );
  return `Bring ${list(members.map(labelOf))} back, or first run: ${commands.join(' && ')}`;
}
