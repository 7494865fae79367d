import { advice, muster } from '../../model/advice.js';
import { majorityOf } from '../../model/majority.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { isForcedOut } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { PlanBuilder } from '../builder.js';
import { describeAccess } from '../inventory/explain.js';
import { hasLostData } from '../inventory/host-state.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { LeavingChange } from '../membership/change.js';
import { startProjection } from '../membership/projection.js';
import { RemovalSteps } from '../membership/remove.js';
import type { PlanInput } from '../plan-input.js';
import { recoverCommand, START_OVER } from '../safety/cluster-guards.js';
import { API_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkExpiry } from '../safety/outage.js';
import { checkUnknownState } from '../safety/unknown-state.js';
import { canRecoverFrom, isGone, recordedVoters, recoveryCandidates } from './survivor.js';

/** After a lost quorum: etcd is rebuilt from one survivor's data, and every other master leaves. */
export function planRecovery(input: PlanInput, from: string, dead: readonly string[]): Plan {
  const skips = [...FILE_GUARDS, 'unfinished-recovery', ...API_GUARDS] as const;
  return guardedPlan(input, { skips }, (builder, inventory) => addRecoverySteps(input, inventory, builder, from, dead));
}

function addRecoverySteps(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  from: string,
  dead: readonly string[],
): void {
  const former = inventory.entries.find(({ address }) => address === input.record.recovery?.from);
  if (former && dead.includes(former.address)) return planCancelRecovery(former, from, inventory, builder);

  const masters = inventory.entries.filter(
    ({ recorded }) => recorded?.role === 'master' && recorded.phase !== 'tombstone',
  );
  const survivor = masters.find(({ address }) => address === from);
  const others = masters.filter((entry) => entry !== survivor);
  const hasLeft = (address: string): boolean =>
    inventory.entries.some((entry) => entry.address === address && hasBeenRemoved(entry));
  const isRebuilt = !input.record.recovery && input.observed.etcd?.quorum === true && dead.every(hasLeft);
  const isResumed = isRebuilt || input.record.recovery !== undefined;

  const problems = checkCluster(input, from, masters, isResumed).map((problem) => ({ host: from, ...problem }));
  // Once etcd has been rebuilt, the old masters are not part of it, alive or not.
  if (problems.length === 0 && !isResumed) {
    const voters = input.observed.etcd ? others.filter(({ member }) => member) : recordedVoters(others);
    problems.push(...others.flatMap((entry) => checkOther(entry, voters.includes(entry), from, dead)));
  }
  for (const problem of problems) builder.block(problem.host, problem);
  if (problems.length > 0 || !survivor) return;

  const rebuild = isRebuilt
    ? undefined
    : builder.add({
        kind: 'etcd-recover',
        dead,
        host: from,
        name: survivor.name,
        reason: 'master, the survivor',
        detail: 'rebuild etcd from its data, as a cluster of one',
        pointOfNoReturn: true,
      });

  // The rest is an ordinary removal from the cluster as it will then be, which has none of their members.
  const { version = '' } = input.record.identity ?? {};
  const api = input.observed.api ?? { version, nodes: [], fences: [] };
  const rebuilt = { ...input, observed: { ...input.observed, api, etcd: undefined } };
  const leaving = others.filter(
    ({ member, address, access }) => !(isRebuilt && member) && (dead.includes(address) || access === 'logged-in'),
  );
  const changes = leaving.map((entry): LeavingChange => {
    const isWiped = hasLostData(entry) || (entry.access === 'logged-in' && !dead.includes(entry.address));
    const leave = isWiped
      ? { reason: hasLostData(entry) ? 'has lost its data' : 'has the old etcd' }
      : { reason: `dead: ${describeAccess(entry)}`, grounds: 'off' as const };
    return { kind: 'remove', entry, leave };
  });
  const projection = startProjection(rebuilt, inventory, builder, changes);
  for (const { recorded } of leaving) projection.balancers.removeMaster(recorded?.nodeAddress ?? '');
  projection.balancers.finish([rebuild]);
  for (const change of changes) new RemovalSteps(projection, change).plan([rebuild]);
  projection.firewalls.finish(inventory);
  projection.vip.finish([rebuild]);

  if (rebuild)
    builder.warn(
      `Writes that ${survivor.name} had not received when the quorum went are lost: if it was cut off first, ` +
        `that is everything since. The API stays down for about a minute more. The old data is kept on ${survivor.name}.`,
    );
  if (rebuild && !isResumed && !input.observed.etcd)
    builder.warn(
      `No etcd answers, so its members are taken from the record. Any that was added by hand must be off too.`,
    );
  builder.warn(advice`Afterwards the cluster has one master. To join the others again, run: ${muster('apply')}`);
}

/**
 * The survivor of a recovery that was cut short has died too. It is forced out before any other master is asked, since
 * it may come back with an etcd of its own.
 */
function planCancelRecovery(former: MatchedHost, from: string, { entries }: Inventory, builder: PlanBuilder): void {
  const { address: host, name } = former;
  const [problem] = checkOther(former, true, from, [host]);
  if (problem) {
    builder.block(host, { ...problem, next: `Finish the recovery from ${name}, or switch the machine off.` });
  } else if (!entries.some((entry) => entry.address === from && canRecoverFrom(entry))) {
    const message = `${from} cannot take the place of ${name}: it is not a master that answers and has its data.`;
    builder.block(from, { code: 'not-a-master', message, next: advice`Bring one of them back. ${START_OVER}` });
  } else {
    const reason = `master, dead: ${describeAccess(former)}`;
    const detail = 'you confirm that the machine is off; cancel the recovery from it';
    builder.add({ kind: 'confirm-loss', grounds: 'off', host, name, reason, detail, pointOfNoReturn: true });
    builder.warn('Only then can the other masters be asked, so run this command again afterwards.');
  }
}

function checkCluster(input: PlanInput, from: string, masters: readonly MatchedHost[], isResumed: boolean): Problem[] {
  const { record, observed } = input;
  const status = advice`See the masters with: ${muster('status')}`;
  const survivor = masters.find(({ address }) => address === from);
  if (record.identity?.externalEtcd) {
    return [{ code: 'external-etcd', message: "This cluster's etcd is external.", next: 'Recover it where it runs.' }];
  }
  if (record.recovery && record.recovery.from !== from) {
    const next = advice`Run: ${recoverCommand(record.recovery.from, record.recovery.dead)}\nIf that master has died too, name it after --dead.`;
    return [{ code: 'recovery-unfinished', message: `A recovery from ${record.recovery.from} has begun.`, next }];
  }
  if (!survivor?.recorded?.peerUrls || survivor.member?.learner || isForcedOut(survivor.recorded)) {
    return [{ code: 'not-a-master', message: `${from} is not a master of this cluster.`, next: status }];
  }
  if (survivor.access !== 'logged-in') {
    return [
      {
        code: 'unreachable',
        message: `etcd cannot be recovered from ${survivor.name}: ${describeAccess(survivor)}.`,
        next: record.recovery ? advice`Bring it back. ${START_OVER}` : status,
      },
    ];
  }
  const expired = checkExpiry(survivor, observed.at);
  if (expired) return [expired];
  if (isResumed || recoveryCandidates(input, masters).includes(survivor)) return [];
  const unknown = checkUnknownState(observed);
  if (unknown) return [unknown];
  const voters = observed.etcd?.members.filter(({ learner }) => !learner) ?? [];
  const running = voters.filter(({ answers }) => answers);
  if (observed.etcd?.quorum || running.length >= majorityOf(voters.length)) {
    const message = `etcd has its quorum, with answers from ${formatList(running.map(({ name }) => name))}. Recovery would only lose data.`;
    return [
      {
        code: 'has-quorum',
        message,
        next: advice`Remove a dead master with: ${muster('node remove', 'HOST', '--force')}`,
      },
    ];
  }
  if (!observed.etcd || !survivor.member?.answers) {
    const message = `The etcd on ${survivor.name} does not answer, so its data may not be usable.`;
    return [{ code: 'no-control-plane', message, next: 'Get it running, or recover from another master.' }];
  }
  return [];
}

function checkOther(
  entry: MatchedHost,
  isVoter: boolean,
  from: string,
  dead: readonly string[],
): (Problem & { host: string })[] {
  const { address: host, name, access, probe } = entry;
  if (dead.includes(host) && !isGone(entry)) {
    const message = `${name} is not dead: ${isLoggedIn(probe) ? 'it answers' : describeAccess(entry)}.`;
    const next = 'Get its etcd running, which may bring the quorum back, or switch the machine off.';
    return [{ host, code: 'not-dead', message, next }];
  }
  if (isVoter && !dead.includes(host) && access !== 'logged-in') {
    const message = `${name} is neither named as dead nor able to be wiped: ${describeAccess(entry)}.`;
    return [
      { host, code: 'unaccounted', message, next: advice`If it is off, run: ${recoverCommand(from, [...dead, host])}` },
    ];
  }
  return [];
}

function hasBeenRemoved({ recorded, member }: MatchedHost): boolean {
  return recorded?.grounds === 'off' && !member;
}
