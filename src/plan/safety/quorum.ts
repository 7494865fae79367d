import { advice, joinText, muster, type Text } from '../../model/advice.js';
import { majorityOf } from '../../model/majority.js';
import type { Member } from '../../model/observed.js';
import type { ProblemCode } from '../../model/problem-code.js';
import type { Problem } from '../../model/problem.js';
import { formatList } from '../../util/words.js';

export type MemberHealth = Pick<Member, 'id' | 'name' | 'learner' | 'healthy' | 'unknown'>;

/**
 * A removal is itself an etcd write, so today's voters must be able to commit it, and those left must be able to carry
 * on. With A and B up and C down, removing C is safe (2 of 2), but removing B strands A (1 of 2).
 */
export function checkRemoval(members: readonly MemberHealth[], id: string): Problem | undefined {
  const leaving = members.find((member) => member.id === id);
  const left = members.filter((member) => member !== leaving);
  // A member that is only slow counts as down too, but the advice must not be to remove it by force.
  const assumingHealthy = (members: readonly MemberHealth[]): MemberHealth[] =>
    members.map((each) => (each.unknown ? { ...each, healthy: true } : each));
  const isSafe = (now: readonly MemberHealth[], after: readonly MemberHealth[]): boolean =>
    hasQuorum(now) && (!leaving || hasQuorum(after));
  if (!isSafe(members, left) && isSafe(assumingHealthy(members), assumingHealthy(left)))
    return unknownHealth(hasQuorum(members) ? 'would-lose-quorum' : 'no-quorum', members);
  if (!hasQuorum(members)) {
    const message = `etcd has no quorum: ${formatHealthyVoters(members)} members are healthy.`;
    return { code: 'no-quorum', message, next: advice`See what is down with: ${muster('status')}` };
  }
  if (!leaving || hasQuorum(left)) return undefined;
  if (votersOf(left).length === 0) return lastMaster(describeMember(leaving));
  const down = downAmong(left);
  return {
    code: 'would-lose-quorum',
    message:
      `Removing ${describeMember(leaving)} would cost etcd its quorum (healthy ${formatHealthyVoters(members)} → ${formatHealthyVoters(left)}), ` +
      `because ${formatList(down.map(describeMember))} ${down.length === 1 ? 'is' : 'are'} down. No flag overrides this.`,
    next: adviseOnDown(down),
  };
}

/** etcd takes a new member, even a learner, only while every voter is connected, and one learner at a time. */
export function checkAddition(members: readonly MemberHealth[], name: string): Problem | undefined {
  const inTheWay = members.filter((member) => member.learner || !member.healthy);
  if (inTheWay.length === 0) return undefined;
  if (inTheWay.every(({ unknown }) => unknown)) return unknownHealth('etcd-unhealthy', members);
  return {
    code: 'etcd-unhealthy',
    message: `${name} cannot join as a master while etcd has a member that is down or half joined: ${formatList(inTheWay.map(describeMember))}.`,
    next: adviseOnDown(inTheWay),
  };
}

/** Whether etcd keeps its quorum while this member, which stays a voter, is down. */
export function hasQuorumWithout(members: readonly MemberHealth[], down: MemberHealth | undefined): boolean {
  return hasQuorum(members.map((member) => (member === down ? { ...member, healthy: false } : member)));
}

export function lastMaster(name: string): Problem {
  return {
    code: 'last-master',
    message: `${name} is the last working master, and no flag removes that.`,
    next: advice`Repair or join another master first. To take the whole cluster down, run: ${muster('reset')}`,
  };
}

/** `2/3`: the healthy voters among all voters. */
export function formatHealthyVoters(members: readonly MemberHealth[]): string {
  const voters = votersOf(members);
  return `${voters.filter(({ healthy }) => healthy).length}/${voters.length}`;
}

export function describeMember({ name, id }: MemberHealth): string {
  return name === '' ? `member ${id}` : name;
}

// Unknown health counts as down: a wrong refusal costs a retry, and a wrong approval an outage.
function hasQuorum(members: readonly MemberHealth[]): boolean {
  const voters = votersOf(members);
  return voters.filter(({ healthy }) => healthy).length >= majorityOf(voters.length);
}

function votersOf(members: readonly MemberHealth[]): MemberHealth[] {
  return members.filter(({ learner }) => !learner);
}

function downAmong(members: readonly MemberHealth[]): MemberHealth[] {
  return votersOf(members).filter(({ healthy }) => !healthy);
}

function unknownHealth(code: ProblemCode, members: readonly MemberHealth[]): Problem {
  const names = formatList(members.filter(({ unknown }) => unknown).map(describeMember));
  return {
    code,
    message: `The etcd on ${names} did not answer in time. Unknown health counts as down, so etcd's members stay as they are, for the quorum's sake. No flag overrides this.`,
    next: `Look at the load and the disk on ${names}, and run this again. To wait longer for each answer, add: --connect-timeout 15s`,
  };
}

function adviseOnDown(members: readonly MemberHealth[]): Text {
  const commands = members.map(({ name, id }) =>
    name === '' ? muster('etcd remove-member', id) : muster('node remove', name, '--force'),
  );
  return advice`Bring ${formatList(members.map(describeMember))} back, or first run: ${joinText(commands, ' && ')}`;
}
