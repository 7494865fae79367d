import { majorityOf } from '../../model/majority.js';
import { answered } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { list } from '../../util/words.js';
import type { Draft } from '../builder.js';
import { evidenceOf } from '../inventory/explain.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import { isOut } from '../inventory/wanted-hosts.js';
import type { Move } from '../membership/check-changes.js';
import { beginCourse } from '../membership/projection.js';
import { Departure } from '../membership/remove.js';
import type { Situation } from '../plan-input.js';
import { recoverCommand, START_OVER } from '../safety/cluster-guards.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkUnknownState } from '../safety/unknown-state.js';
import { isGone, mayTakeOver, recordedVoters, silentSurvivors } from './survivor.js';

/** After a lost quorum: etcd is rebuilt from one survivor's data, and every other master leaves. */
export function planRecovery(situation: Situation, from: string, dead: readonly string[]): Plan {
  const skips = [...FILE_GUARDS, 'unfinished-recovery', 'control-plane'] as const;
  return guardedPlan(situation, { skips }, (draft, roll) => addRecoverySteps(situation, roll, draft, from, dead));
}

function addRecoverySteps(situation: Situation, roll: Roll, draft: Draft, from: string, dead: readonly string[]): void {
  const former = roll.entries.find(({ address }) => address === situation.record.recovery?.from);
  if (former && dead.includes(former.address)) return callOff(former, from, roll, draft);

  const masters = roll.entries.filter(({ recorded }) => recorded?.role === 'master' && recorded.phase !== 'tombstone');
  const survivor = masters.find(({ address }) => address === from);
  const others = masters.filter((entry) => entry !== survivor);
  const hasLeft = (address: string): boolean =>
    roll.entries.some((entry) => entry.address === address && isForcedOut(entry));
  const isRebuilt = !situation.record.recovery && situation.live.etcd?.quorum === true && dead.every(hasLeft);
  const isResumed = isRebuilt || situation.record.recovery !== undefined;

  const problems = checkCluster(situation, from, masters, isResumed).map((problem) => ({ host: from, ...problem }));
  // Once etcd has been rebuilt, the old masters are no part of it, alive or not.
  if (problems.length === 0 && !isResumed) {
    const seated = situation.live.etcd ? others.filter(({ member }) => member) : recordedVoters(others);
    problems.push(...others.flatMap((entry) => checkOther(entry, seated.includes(entry), from, dead)));
  }
  for (const problem of problems) draft.block(problem.host, problem);
  if (problems.length > 0 || !survivor) return;

  const rebuild = isRebuilt
    ? undefined
    : draft.add({
        kind: 'etcd-recover',
        dead,
        host: from,
        name: survivor.name,
        reason: 'master, the survivor',
        detail: 'rebuild etcd from its data, as a cluster of one',
        pointOfNoReturn: true,
      });

  // The rest is an ordinary removal from the cluster as it will then be, which has none of their members.
  const { version = '' } = situation.record.identity ?? {};
  const api = situation.live.api ?? { version, nodes: [], fences: [] };
  const rebuilt = { ...situation, live: { ...situation.live, api, etcd: undefined } };
  const leaving = others.filter(
    ({ member, address, presence }) => !(isRebuilt && member) && (dead.includes(address) || presence === 'here'),
  );
  const moves = leaving.map((entry): Move => {
    const isWiped = entry.presence === 'here' && !dead.includes(entry.address);
    const leave = isWiped
      ? { reason: 'has the old etcd' }
      : { reason: `dead: ${evidenceOf(entry)}`, grounds: 'off' as const };
    return { entry, leave };
  });
  const course = beginCourse(rebuilt, roll, draft, moves);
  for (const { recorded } of leaving) course.balancers.removeMaster(recorded?.nodeAddress ?? '');
  course.balancers.finish([rebuild]);
  for (const move of moves) new Departure(course, move).plan([rebuild]);

  if (rebuild)
    draft.warn(
      `Writes that ${survivor.name} had not received when the quorum went are lost: if it was cut off first, ` +
        `that is everything since. The API stays down for about a minute more. The old data is kept on ${survivor.name}.`,
    );
  if (rebuild && !isResumed && !situation.live.etcd)
    draft.warn(
      `No etcd answers, so its members are taken from the record. Any that was added by hand must be off too.`,
    );
  draft.warn('Afterwards the cluster has one master. To grow the others back, run: muster apply');
}

/**
 * The survivor of a recovery that was cut short has died too. It is forced out before any other master is asked, since
 * it may come back with an etcd of its own.
 */
function callOff(former: Entry, from: string, { entries }: Roll, draft: Draft): void {
  const { address: host, name } = former;
  const [problem] = checkOther(former, true, from, [host]);
  if (problem) {
    draft.block(host, { ...problem, next: `Finish the recovery from ${name}, or switch the machine off.` });
  } else if (!entries.some((entry) => entry.address === from && mayTakeOver(entry))) {
    const message = `${from} cannot take the place of ${name}: it is no master that answers and has its data.`;
    draft.block(from, { code: 'not-a-master', message, next: `Bring one of them back. ${START_OVER}` });
  } else {
    const reason = `master, dead: ${evidenceOf(former)}`;
    const detail = 'on your word that the machine is off; call off the recovery from it';
    draft.add({ kind: 'confirm-loss', grounds: 'off', host, name, reason, detail, pointOfNoReturn: true });
    draft.warn('Only then can the other masters be asked, so run this command again afterwards.');
  }
}

function checkCluster(situation: Situation, from: string, masters: readonly Entry[], isResumed: boolean): Problem[] {
  const { record, live } = situation;
  const status = 'See the masters with: muster status';
  const survivor = masters.find(({ address }) => address === from);
  if (record.identity?.externalEtcd) {
    return [{ code: 'external-etcd', message: "This cluster's etcd is external.", next: 'Recover it where it runs.' }];
  }
  if (record.recovery && record.recovery.from !== from) {
    const next = `Run: ${recoverCommand(record.recovery.from, record.recovery.dead)}\nIf that master has died too, name it after --dead.`;
    return [{ code: 'recovery-unfinished', message: `A recovery from ${record.recovery.from} has begun.`, next }];
  }
  if (!survivor?.recorded?.peerUrls || survivor.member?.learner || isOut(survivor.recorded)) {
    return [{ code: 'not-a-master', message: `${from} is not a master of this cluster.`, next: status }];
  }
  if (survivor.presence !== 'here') {
    return [
      {
        code: 'unreachable',
        message: `${survivor.name} is no survivor: ${evidenceOf(survivor)}.`,
        next: record.recovery ? `Bring it back. ${START_OVER}` : status,
      },
    ];
  }
  if (isResumed || silentSurvivors(situation, masters).includes(survivor)) return [];
  const unknown = checkUnknownState(live);
  if (unknown) return [unknown];
  const voters = live.etcd?.members.filter(({ learner }) => !learner) ?? [];
  const running = voters.filter(({ answers }) => answers);
  if (live.etcd?.quorum || running.length >= majorityOf(voters.length)) {
    const message = `etcd has its quorum, with answers from ${list(running.map(({ name }) => name))}. Recovery would only lose data.`;
    return [{ code: 'has-quorum', message, next: 'Remove a dead master with: muster node remove HOST --force' }];
  }
  if (!live.etcd || !survivor.member?.answers) {
    const message = `The etcd on ${survivor.name} does not answer, so its data cannot be vouched for.`;
    return [{ code: 'no-control-plane', message, next: 'Get it running, or recover from another master.' }];
  }
  return [];
}

function checkOther(
  entry: Entry,
  isSeated: boolean,
  from: string,
  dead: readonly string[],
): (Problem & { host: string })[] {
  const { address: host, name, presence, sighting } = entry;
  if (dead.includes(host) && !isGone(entry)) {
    const message = `${name} is not dead: ${answered(sighting) ? 'it answers' : evidenceOf(entry)}.`;
    const next = 'Get its etcd running, which may bring the quorum back, or switch the machine off.';
    return [{ host, code: 'not-dead', message, next }];
  }
  if (isSeated && !dead.includes(host) && presence !== 'here') {
    const message = `${name} is neither named as dead nor able to be wiped: ${evidenceOf(entry)}.`;
    return [
      { host, code: 'unaccounted', message, next: `If it is off, run: ${recoverCommand(from, [...dead, host])}` },
    ];
  }
  return [];
}

function isForcedOut({ recorded, member }: Entry): boolean {
  return recorded?.grounds === 'off' && !member;
}
