import { advice, muster, type Text } from '../../model/advice.js';
import { ETCD_FULL, etcdCorrupt } from '../../model/health.js';
import { majorityOf } from '../../model/majority.js';
import { alarmedMembers, isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type ClusterRecord, isForcedOut } from '../../model/record.js';
import type { Blocked } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import { canRecoverFrom, isGone, recordedVoters, recoveryCandidates } from '../etcd/survivor.js';
import { cannotJoin, describeAccess } from '../inventory/explain.js';
import { hasLostData, isMissing } from '../inventory/host-state.js';
import { type Inventory, isWorking, type MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { hasExpired } from './outage.js';
import { describeMember } from './quorum.js';
import { checkUnknownState } from './unknown-state.js';

export function checkUnfinishedRecovery({ record: { recovery } }: PlanInput, inventory: Inventory): Blocked[] {
  return recovery ? [{ host: recovery.from, ...unfinishedRecovery(recovery, inventory) }] : [];
}

export function checkUnfinishedRestore({ record: { restore } }: PlanInput): Blocked[] {
  return restore && restore.phase !== 'reconciled' ? [{ host: restore.seed, ...UNFINISHED_RESTORE }] : [];
}

export function checkOwnConnection(input: PlanInput, inventory: Inventory): Blocked[] {
  const { record, observed } = input;
  const lost = observed.errorCause === 'lost-connection' ? checkUnknownState(observed) : undefined;
  const problem = nobodyAnswers(input) ? NOBODY_ANSWERS : lost;
  return record.identity && problem ? blockEach(mastersIn(inventory), inventory, problem) : [];
}

/** Most steps write to the cluster, and would fail halfway. */
export function checkEtcdFull({ observed }: PlanInput, inventory: Inventory): Blocked[] {
  return alarmedMembers(observed.etcd, 'NOSPACE').length > 0
    ? blockEach(mastersIn(inventory), inventory, ETCD_FULL)
    : [];
}

export function checkEtcdCorrupt({ observed: { etcd } }: PlanInput, inventory: Inventory): Blocked[] {
  const ids = alarmedMembers(etcd, 'CORRUPT');
  const names = (etcd?.members ?? []).filter(({ id }) => ids.includes(id)).map(describeMember);
  return ids.length > 0 ? blockEach(mastersIn(inventory), inventory, etcdCorrupt(names)) : [];
}

/** Nothing changes in a cluster whose API or etcd is down or unknown. */
export function checkControlPlane(input: PlanInput, inventory: Inventory): Blocked[] {
  const { record, observed } = input;
  if (!record.identity) return [];
  const masters = mastersIn(inventory);
  const on = (entries: readonly MatchedHost[], problem: Problem): Blocked[] => blockEach(entries, inventory, problem);

  const unknown = checkUnknownState(observed);
  if (unknown) return on(masters, unknown);
  if (observed.etcd?.quorum === false) {
    const withMembers = inventory.entries.filter(({ member }) => member);
    const down = withMembers.filter(({ member }) => !member?.answers);
    return on(down, lostQuorum(input, withMembers));
  }
  if (observed.api && (observed.etcd || record.identity.externalEtcd)) return [];

  const anyExpired = masters.some((entry) => hasExpired(entry, observed.at));
  const [survivor] = anyExpired ? [] : recoveryCandidates(input, inventory.entries);
  const gone = recordedVoters(inventory.entries).filter(isMissing);
  if (survivor && gone.every(isGone)) return [{ host: survivor.address, ...silentQuorum(survivor, gone) }];
  const absent = masters.filter(({ access }) => access !== 'logged-in');
  const reasons = absent.map((entry) => `${entry.name}: ${describeAccess(entry)}`);
  return on(masters, {
    code: 'no-control-plane',
    message: [observed.error ?? 'The cluster does not answer.', ...reasons].join('\n'),
    next: advice`Nothing changes until a master works. ${anyExpired ? RENEW : adviseOn(masters, inventory)}`,
  });
}

/** Starting over is named only when there is evidence that no master can serve again. */
function adviseOn(masters: readonly MatchedHost[], { entries }: Inventory): Text {
  const remaining = masters.filter((entry) => !isLost(entry));
  if (remaining.length === 0) return START_OVER;
  const reached = remaining.filter(({ access }) => access === 'logged-in').map(({ name }) => name);
  const check =
    reached.length > 0
      ? `See why the control plane on ${formatList(reached)} does not answer, by running there: journalctl -u kubelet`
      : `Check this machine's connection and logins to ${formatList(remaining.map(({ name }) => name))}, and run this again.`;

  // Only a joined host is asked to probe a silent master. If just half-joined, half-wiped or reinstalled ones answer,
  // then our own connection works, and waiting brings no better evidence.
  const answering = entries.filter(({ recorded, access }) => recorded && access !== 'no-login' && access !== 'dead');
  const hasNoJoinedHost = answering.length > 0 && !answering.some(isWorking);
  const mayAllBeLost = hasNoJoinedHost && remaining.every((entry) => answering.includes(entry) || isGone(entry));
  // One that has not finished joining may be only a learner, which never serves without the others.
  const mayAllBeLearners = remaining.every(({ recorded }) => recorded?.phase === 'joining');
  return mayAllBeLost || mayAllBeLearners ? advice`${check}\n${START_OVER}` : check;
}

function isLost({ access, facts, recorded }: MatchedHost): boolean {
  // One that is being wiped has left etcd.
  if (recorded?.phase === 'wiping') return true;
  // Its join ended before it had a member.
  if (recorded?.phase === 'joining' && recorded.etcdDataDir !== undefined && facts?.hasEtcdData === false) return true;
  return access === 'logged-in' ? facts?.kubernetesFiles.length === 0 : access !== 'no-login';
}

function mastersIn({ entries }: Inventory): MatchedHost[] {
  return entries.filter(({ recorded }) => recorded?.role === 'master' && !isForcedOut(recorded));
}

function blockEach(entries: readonly MatchedHost[], inventory: Inventory, problem: Problem): Blocked[] {
  return (entries.length > 0 ? entries : inventory.entries.slice(0, 1)).map(({ address }) => ({
    host: address,
    ...problem,
  }));
}

const RENEW = advice`Their certificates have expired, so run: ${muster('certs renew')}`;
export const START_OVER = advice`If every master is lost for good, "etcd restore" takes a backup. Without one, start again with: ${muster('reset')}`;

function nobodyAnswers({ observed }: PlanInput): boolean {
  const silences = ['unreachable', 'unresolved'];
  return [...observed.hosts.values()].every((probe) => !isLoggedIn(probe) && silences.includes(probe.failure));
}

const NOBODY_ANSWERS: Problem = {
  code: 'no-host-answers',
  message: 'No host answers at all. That is more likely our own network than the death of every machine.',
  next: "Check this machine's connection, VPN and firewall, and run this again. If the hosts have new addresses, list those in the Clusterfile.",
};

const UNFINISHED_RESTORE: Problem = {
  code: 'restore-unfinished',
  message: 'A restore of etcd was cut short, and must be finished before anything else changes.',
  next: advice`Run it again: ${muster('etcd restore', 'FILE')}`,
};

export const NO_MASTER: Problem = {
  code: 'no-cluster',
  message: 'There is no cluster to join until a master has finished joining.',
  next: 'Fix what blocks the masters.',
};

/** Missing state does not mean an empty cluster, so one is created only when no listed host can be part of another. */
export function checkCreation(inventory: Inventory): Problem | undefined {
  const unrecorded = inventory.entries.filter(({ wanted, recorded }) => wanted && !recorded);
  const members = unrecorded.filter(({ facts }) => facts !== undefined && facts.kubernetesFiles.length > 0);
  if (members.length > 0) {
    return {
      code: 'unrecorded-cluster',
      message: `No cluster is created while a listed host is in one that we have no record of: ${formatList(members.map(({ name }) => name))}.`,
      next: advice`If that is this cluster, import it with: ${muster('import', '--from', (members.find(({ facts }) => facts?.apiServer) ?? members[0])?.address ?? 'MASTER')}`,
    };
  }
  const unseen = unrecorded.filter(({ wanted, access }) => wanted?.role === 'master' && access !== 'logged-in');
  const [first] = unseen;
  return (
    first && {
      code: 'unseen-master',
      message: `No cluster is created until every master has been seen to be blank: ${formatList(unseen.map(({ name }) => name))}.`,
      next: cannotJoin(first).next,
    }
  );
}

export function recoverCommand(from: string, dead: readonly string[]): Text {
  return muster('etcd recover', '--from', from, '--dead', ...dead);
}

function unfinishedRecovery({ from, dead }: NonNullable<ClusterRecord['recovery']>, { entries }: Inventory): Problem {
  const isAbsent = entries.some(({ address, access }) => address === from && access !== 'logged-in');
  const successor = entries.find(canRecoverFrom);
  const otherwise = successor
    ? advice`If ${from} is lost for good, run: ${recoverCommand(successor.address, [from, ...dead.filter((each) => each !== successor.address)])}`
    : START_OVER;
  return {
    code: 'recovery-unfinished',
    message: 'A recovery of etcd was cut short, and must be finished before anything else changes.',
    next: advice`Run: ${recoverCommand(from, dead)}${isAbsent ? advice`\n${otherwise}` : ''}`,
  };
}

function silentQuorum(survivor: MatchedHost, absent: readonly MatchedHost[]): Problem {
  const names = absent.map(({ name }) => name);
  return {
    code: 'no-quorum',
    message: [
      `The etcd on ${survivor.name} does not answer, and too few masters are up for a quorum. Nothing can be changed.`,
      ...absent.map((entry) => `${entry.name}: ${hasLostData(entry) ? 'its data is gone' : describeAccess(entry)}`),
    ].join('\n'),
    next: advice`Bring ${formatList(names)} back. If that cannot be done, run: ${recoverCommand(survivor.name, names)}`,
  };
}

function lostQuorum({ observed }: PlanInput, withMembers: readonly MatchedHost[]): Problem {
  const members = observed.etcd?.members.filter(({ learner }) => !learner) ?? [];
  const down = members.filter(({ answers }) => !answers);
  const survivor = withMembers.find(
    ({ member, access, recorded }) =>
      member?.answers && !member.learner && access === 'logged-in' && recorded && !isForcedOut(recorded),
  );
  const absent = withMembers.filter(isMissing);
  const dead = absent.every(isGone) ? absent.map(({ name }) => name) : [];
  const hasOldCertificates = withMembers.some((entry) => !entry.member?.answers && hasExpired(entry, observed.at));
  const recover =
    survivor && dead.length > 0 ? advice` If that cannot be done, run: ${recoverCommand(survivor.name, dead)}` : '';
  return {
    code: 'no-quorum',
    message:
      `etcd has lost its quorum: ${members.length - down.length} of ${members.length} members answer, and it needs ` +
      `${majorityOf(members.length)} that reach each other. Nothing can be changed.`,
    next: hasOldCertificates
      ? RENEW
      : advice`Bring ${down.length > 0 ? formatList(down.map(describeMember)) : 'the network between them'} back.${recover}`,
  };
}
