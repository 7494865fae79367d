import { LEASE_OVERDUE_MS, type LiveNode, renewsLease } from '../../model/observed.js';
import type { Request } from '../../model/plan-request.js';
import type { HostRecord, RecordChange } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { list, roleWord } from '../../util/words.js';
import { evidenceOf } from '../inventory/explain.js';
import { callRoll, type Entry } from '../inventory/match-hosts.js';
import { isOut } from '../inventory/wanted-hosts.js';
import { planChanges } from '../membership/plan.js';
import type { Situation } from '../plan-input.js';
import { checkGuards, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkRemoval } from '../safety/quorum.js';

/** A dead host gets a failure record, and one that recovers loses it. Without the API nothing is concluded. */
export function noteFailures(situation: Situation, since: string): RecordChange {
  const { enabled } = situation.desired.settings.failover;
  const put = callRoll(situation).entries.flatMap((entry): HostRecord[] => {
    const { recorded, wanted } = entry;
    if (!situation.live.api || recorded?.phase !== 'joined') return [];
    const hasFailed = enabled && wanted !== undefined && isDead(entry);
    const renewal = hasFailed ? renewalSinceFailure(entry, situation) : undefined;
    if (renewal !== undefined) return [{ ...recorded, failure: { since: renewal } }];
    if (hasFailed === (recorded.failure !== undefined)) return [];
    return [{ ...recorded, failure: hasFailed ? { since } : undefined }];
  });
  return { put };
}

export type FailoverChoice = { readonly failed?: Entry; readonly holdsBack?: string };

/** The host whose failover is due and not finished, masters first, or the reason for doing nothing. */
export function chooseFailover(situation: Situation): FailoverChoice {
  const { live, desired } = situation;
  const { enabled, periodMs, maxUnhealthy, powerOffCommand } = desired.settings.failover;
  const roll = callRoll(situation);
  const isUnfinished = ({ recorded, node }: Entry): boolean => {
    if (!recorded?.failure || live.at - parseTime(recorded.failure.since) < periodMs) return false;
    if (recorded.phase === 'joined' && hasRenewedWithin(node, periodMs)) return false;
    const mayBeRemoved = powerOffCommand !== '' && recorded.phase === 'joined';
    const lacksStandIn =
      standInOf(recorded, situation)?.phase !== 'joined' && sparesFor(recorded, situation).length > 0;
    return mayBeRemoved || recorded.phase === 'forcing' || (lacksStandIn && mayHaveStandIn(recorded));
  };
  const due = enabled ? roll.entries.filter(isUnfinished) : [];
  const failed = due.find(({ recorded }) => recorded?.role === 'master') ?? due[0];
  if (!failed) return {};

  const [problem] = checkGuards(situation, roll, FILE_GUARDS);
  if (problem) return { holdsBack: problem.message };
  const down = roll.entries.filter(
    (entry) => entry.recorded?.phase === 'joined' && (isDead(entry) || !entry.node?.ready),
  );
  if (down.length > maxUnhealthy) {
    return {
      holdsBack: `${list(down.map(({ name }) => name))} are down, and failover.maxUnhealthy is ${maxUnhealthy}.`,
    };
  }
  const members = live.etcd?.members ?? [];
  const risk = failed.member && checkRemoval(members, failed.member.id);
  return risk ? { holdsBack: risk.message } : { failed };
}

export function planPowerOff(situation: Situation, failed: Entry): Plan {
  return guardedPlan(situation, { skips: FILE_GUARDS }, (draft) => {
    if (failed.recorded?.phase === 'joined' && situation.desired.settings.failover.powerOffCommand !== '') {
      const reason = `${roleWord(failed.recorded.role)}, failed: ${evidenceOf(failed)}`;
      draft.add({
        kind: 'power-off',
        host: failed.address,
        name: failed.name,
        reason,
        detail: 'run failover.powerOffCommand',
      });
    }
  });
}

/** Only a host that is known to be off is removed. Otherwise it keeps its Node, its member and its volumes. */
export function planFailover(
  situation: Situation,
  failed: HostRecord,
  isOff: boolean,
): { plan: Plan; request: Request } {
  const force = failed.phase === 'forcing' || (isOff && failed.phase === 'joined') ? [failed.address] : [];
  const needsSpare = standInOf(failed, situation)?.phase !== 'joined' && (force.length > 0 || mayHaveStandIn(failed));
  const attempts = (needsSpare ? sparesFor(failed, situation) : []).map((spare) => attempt([spare]));
  return attempts.find(({ plan }) => plan.steps.some(({ kind }) => kind === 'join')) ?? attempts[0] ?? attempt([]);

  function attempt(spare: readonly string[]): { plan: Plan; request: Request } {
    const request = { only: [...force, ...spare], force, failover: { failed: failed.address, spare: spare[0] } };
    return { plan: planChanges({ ...situation, request }), request };
  }
}

/** Our failure record misses a recovery that nobody watched. The lease, which the cluster keeps, does not. */
export function hasRenewedWithin(node: LiveNode | undefined, periodMs: number): boolean {
  return renewsLease(node) || (node?.lease !== undefined && node.lease.ageMs < periodMs);
}

/** The time of the last renewal, if the host has recovered and failed again since its failure record was made. */
function renewalSinceFailure({ recorded, node }: Entry, { live }: Situation): string | undefined {
  if (!recorded?.failure || !node?.lease) return undefined;
  const renewed = live.at - node.lease.ageMs;
  // The lease was read some time before the look ended.
  return renewed - parseTime(recorded.failure.since) > LEASE_OVERDUE_MS ? formatTime(renewed) : undefined;
}

/* eslint-disable no-restricted-globals -- converting a date reads no clock */
function parseTime(text: string): number {
  return Date.parse(text);
}

function formatTime(ms: number): string {
  return new Date(ms).toISOString();
}
/* eslint-enable no-restricted-globals */

function isDead({ presence, node }: Entry): boolean {
  return presence === 'dead' && !renewsLease(node);
}

/** etcd takes no new member while it has a dead one. */
function mayHaveStandIn(failed: HostRecord): boolean {
  return failed.role === 'node' || isOut(failed);
}

function standInOf(failed: HostRecord, { record }: Situation): HostRecord | undefined {
  const place = failed.standsInFor ?? failed.address;
  const standIns = [...record.hosts.values()].filter((host) => host.standsInFor === place && !isOut(host));
  return standIns.find(({ address, failure }) => address !== failed.address && (!failure || !failed.standsInFor));
}

/** A spare that has begun to join is seen through before another is tried. */
function sparesFor(failed: HostRecord, situation: Situation): string[] {
  const begun = standInOf(failed, situation);
  if (begun) return [begun.address];
  const { desired, record } = situation;
  return desired.hosts
    .filter(({ role, address }) => role === 'spare' && !record.hosts.has(address))
    .map(({ address }) => address);
}
