import { majorityOf } from '../../model/majority.js';
import { answered } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Blocked } from '../../model/step.js';
import { list } from '../../util/words.js';
import { isGone, mayTakeOver, recordedVoters, silentSurvivors } from '../etcd/survivor.js';
import { cannotJoin, evidenceOf } from '../inventory/explain.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import { isOut } from '../inventory/wanted-hosts.js';
import type { Situation } from '../plan-input.js';
import { labelOf } from './quorum.js';
import { checkUnknownState } from './unknown-state.js';

export function checkUnfinishedRecovery({ record: { recovery } }: Situation, roll: Roll): Blocked[] {
  return recovery ? [{ host: recovery.from, ...unfinishedRecovery(recovery, roll) }] : [];
}

export function checkUnfinishedRestore({ record: { restore } }: Situation): Blocked[] {
  return restore && restore.phase !== 'reconciled' ? [{ host: restore.seed, ...UNFINISHED_RESTORE }] : [];
}

export function checkOwnConnection(situation: Situation, roll: Roll): Blocked[] {
  const { record, live } = situation;
  const lost = live.troubleCause === 'lost-connection' ? checkUnknownState(live) : undefined;
  const problem = nobodyAnswers(situation) ? NOBODY_ANSWERS : lost;
  return record.identity && problem ? blockEach(mastersIn(roll), roll, problem) : [];
}

/** Nothing changes in a cluster whose API or etcd is down or unknown. */
export function checkControlPlane(situation: Situation, roll: Roll): Blocked[] {
  const { record, live } = situation;
  if (!record.identity) return [];
  const masters = mastersIn(roll);
  const on = (entries: readonly Entry[], problem: Problem): Blocked[] => blockEach(entries, roll, problem);

  const unknown = checkUnknownState(live);
  if (unknown) return on(masters, unknown);
  if (live.etcd?.quorum === false) {
    const seated = roll.entries.filter(({ member }) => member);
    const down = seated.filter(({ member }) => !member?.answers);
    return on(down, lostQuorum(situation, seated));
  }
  if (live.api && (live.etcd || record.identity.externalEtcd)) return [];

  const hasExpired = masters.some(({ facts }) => facts?.certificates?.some(({ expires }) => expires < live.at));
  const [survivor] = hasExpired ? [] : silentSurvivors(situation, roll.entries);
  const gone = recordedVoters(roll.entries).filter(({ presence }) => presence !== 'here');
  if (survivor && gone.every(isGone)) return [{ host: survivor.address, ...silentQuorum(survivor, gone) }];
  const absent = masters.filter(({ presence }) => presence !== 'here');
  const reasons = absent.map((entry) => `${entry.name}: ${evidenceOf(entry)}`);
  return on(masters, {
    code: 'no-control-plane',
    message: [live.trouble ?? 'The cluster does not answer.', ...reasons].join('\n'),
    next: `Nothing changes until a master works. ${hasExpired ? RENEW : adviseOn(masters)}`,
  });
}

/** Starting over is named only when no master can still be serving. */
function adviseOn(masters: readonly Entry[]): string {
  const standing = masters.filter((entry) => !isLost(entry));
  if (standing.length === 0) return START_OVER;
  const reached = standing.filter(({ presence }) => presence === 'here').map(({ name }) => name);
  return reached.length > 0
    ? `See why the control plane on ${list(reached)} does not answer, by running there: journalctl -u kubelet`
    : `Check this machine's connection and logins to ${list(standing.map(({ name }) => name))}, and run this again.`;
}

function isLost({ presence, facts }: Entry): boolean {
  return presence === 'here' ? facts?.traces.length === 0 : presence !== 'alive';
}

function mastersIn({ entries }: Roll): Entry[] {
  return entries.filter(({ recorded }) => recorded?.role === 'master' && !isOut(recorded));
}

function blockEach(entries: readonly Entry[], roll: Roll, problem: Problem): Blocked[] {
  return (entries.length > 0 ? entries : roll.entries.slice(0, 1)).map(({ address }) => ({
    host: address,
    ...problem,
  }));
}

const RENEW = 'Their certificates have expired, so run: muster certs renew';
export const START_OVER =
  'If every master is lost for good, "etcd restore" takes a backup. Without one, start again with: muster reset';

function nobodyAnswers({ live }: Situation): boolean {
  const silences = ['unreachable', 'unresolved'];
  return [...live.hosts.values()].every((sighting) => !answered(sighting) && silences.includes(sighting.failure));
}

const NOBODY_ANSWERS: Problem = {
  code: 'no-host-answers',
  message: 'No host answers at all. That is more likely our own network than the death of every machine.',
  next: "Check this machine's connection, VPN and firewall, and run this again.",
};

const UNFINISHED_RESTORE: Problem = {
  code: 'restore-unfinished',
  message: 'A restore of etcd was cut short, and must be finished before anything else changes.',
  next: 'Run it again: muster etcd restore FILE',
};

export const NO_MASTER: Problem = {
  code: 'no-cluster',
  message: 'There is no cluster to join until a master has finished joining.',
  next: 'Mend what stops the masters.',
};

/** Missing state does not mean an empty cluster, so one is begun only when no listed host can be part of another. */
export function checkCreation(roll: Roll): Problem | undefined {
  const newcomers = roll.entries.filter(({ wanted, recorded }) => wanted && !recorded);
  const members = newcomers.filter(({ facts }) => facts !== undefined && facts.traces.length > 0);
  if (members.length > 0) {
    return {
      code: 'unrecorded-cluster',
      message: `No cluster is begun while a listed host is in one that we have no record of: ${list(members.map(({ name }) => name))}.`,
      next: `If that is this cluster, adopt it with: muster import --from ${(members.find(({ facts }) => facts?.apiServer) ?? members[0])?.address}`,
    };
  }
  const unseen = newcomers.filter(({ wanted, presence }) => wanted?.role === 'master' && presence !== 'here');
  const [first] = unseen;
  return (
    first && {
      code: 'unseen-master',
      message: `No cluster is begun until every master has been seen to be blank: ${list(unseen.map(({ name }) => name))}.`,
      next: cannotJoin(first).next,
    }
  );
}

export function recoverCommand(from: string, dead: readonly string[]): string {
  return `muster etcd recover --from ${from} --dead ${dead.join(' ')}`;
}

function unfinishedRecovery({ from, dead }: NonNullable<ClusterRecord['recovery']>, { entries }: Roll): Problem {
  const isAbsent = entries.some(({ address, presence }) => address === from && presence !== 'here');
  const heir = entries.find(mayTakeOver);
  const otherwise = heir
    ? `If ${from} is lost for good, run: ${recoverCommand(heir.address, [from, ...dead.filter((each) => each !== heir.address)])}`
    : START_OVER;
  return {
    code: 'recovery-unfinished',
    message: 'A recovery of etcd was cut short, and must be finished before anything else changes.',
    next: `Run: ${recoverCommand(from, dead)}${isAbsent ? `\n${otherwise}` : ''}`,
  };
}

function silentQuorum(survivor: Entry, absent: readonly Entry[]): Problem {
  const names = absent.map(({ name }) => name);
  return {
    code: 'no-quorum',
    message: [
      `The etcd on ${survivor.name} does not answer, and too few masters are up for a quorum. Nothing can be changed.`,
      ...absent.map((entry) => `${entry.name}: ${evidenceOf(entry)}`),
    ].join('\n'),
    next: `Bring ${list(names)} back. If that cannot be done, run: ${recoverCommand(survivor.name, names)}`,
  };
}

function lostQuorum({ live }: Situation, seated: readonly Entry[]): Problem {
  const members = live.etcd?.members.filter(({ learner }) => !learner) ?? [];
  const down = members.filter(({ answers }) => !answers);
  const survivor = seated.find(
    ({ member, presence, recorded }) =>
      member?.answers && !member.learner && presence === 'here' && recorded && !isOut(recorded),
  );
  const absent = seated.filter(({ presence }) => presence !== 'here');
  const dead = absent.every(isGone) ? absent.map(({ name }) => name) : [];
  const recover =
    survivor && dead.length > 0 ? ` If that cannot be done, run: ${recoverCommand(survivor.name, dead)}` : '';
  return {
    code: 'no-quorum',
    message:
      `etcd has lost its quorum: ${members.length - down.length} of ${members.length} members answer, and it needs ` +
      `${majorityOf(members.length)} that reach each other. Nothing can be changed.`,
    next: `Bring ${down.length > 0 ? list(down.map(labelOf)) : 'the network between them'} back.${recover}`,
  };
}
