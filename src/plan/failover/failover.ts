import { mayBeDown } from '../../model/downtime.js';
import { hasFreshLease, LEASE_OVERDUE_MS, type ObservedNode } from '../../model/observed.js';
import type { PlanRequest } from '../../model/plan-request.js';
import { type HostRecord, isForcedOut, type RecordChange } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import { describeAccess } from '../inventory/explain.js';
import { type MatchedHost, matchHosts, stepTarget } from '../inventory/match-hosts.js';
import { planMembership } from '../membership/plan.js';
import type { PlanInput } from '../plan-input.js';
import { checkGuards, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkRemoval } from '../safety/quorum.js';

/** A dead host gets a failure record, and one that recovers loses it. Without the API nothing is concluded. */
export function noteFailures(input: PlanInput, since: string): RecordChange {
  const { enabled } = input.desired.settings.failover;
  const put = matchHosts(input).entries.flatMap((entry): HostRecord[] => {
    const { recorded, wanted } = entry;
    if (!input.observed.api || recorded?.phase !== 'joined') return [];
    const hasFailed = enabled && wanted !== undefined && isDead(entry) && !mayBeDown(recorded, input.observed.at);
    const renewal = hasFailed ? renewalSinceFailure(entry, input) : undefined;
    if (renewal !== undefined) return [{ ...recorded, failure: { since: renewal } }];
    if (hasFailed === (recorded.failure !== undefined)) return [];
    return [{ ...recorded, failure: hasFailed ? { since } : undefined }];
  });
  return { put };
}

export type FailoverChoice = { readonly failed?: MatchedHost; readonly holdsBack?: string };

/** The host whose failover is due and not finished, masters first, or the reason for doing nothing. */
export function chooseFailover(input: PlanInput): FailoverChoice {
  const { observed, desired } = input;
  const { enabled, periodMs, maxUnhealthy, powerOffCommand } = desired.settings.failover;
  const inventory = matchHosts(input);
  const isUnfinished = ({ recorded, node }: MatchedHost): boolean => {
    if (mayBeDown(recorded, observed.at)) return false;
    if (!recorded?.failure || observed.at - parseTime(recorded.failure.since) < periodMs) return false;
    if (recorded.phase === 'joined' && hasRenewedWithin(node, periodMs)) return false;
    const mayBeRemoved = powerOffCommand !== '' && recorded.phase === 'joined';
    const lacksStandIn = standInOf(recorded, input)?.phase !== 'joined' && sparesFor(recorded, input).length > 0;
    return mayBeRemoved || recorded.phase === 'forcing' || (lacksStandIn && mayHaveStandIn(recorded));
  };
  const due = enabled ? inventory.entries.filter(isUnfinished) : [];
  const failed = due.find(({ recorded }) => recorded?.role === 'master') ?? due[0];
  if (!failed) return {};

  const [problem] = checkGuards(input, inventory, FILE_GUARDS);
  if (problem) return { holdsBack: problem.message };
  const down = inventory.entries.filter(
    (entry) =>
      entry.recorded?.phase === 'joined' &&
      !mayBeDown(entry.recorded, observed.at) &&
      (isDead(entry) || !entry.node?.ready),
  );
  if (down.length > maxUnhealthy) {
    return {
      holdsBack: `${formatList(down.map(({ name }) => name))} are down, and failover.maxUnhealthy is ${maxUnhealthy}.`,
    };
  }
  const members = observed.etcd?.members ?? [];
  const risk = failed.member && checkRemoval(members, failed.member.id);
  return risk ? { holdsBack: risk.message } : { failed };
}

export function planPowerOff(input: PlanInput, failed: MatchedHost): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder) => {
    if (failed.recorded?.phase === 'joined' && input.desired.settings.failover.powerOffCommand !== '') {
      const target = stepTarget(failed, `failed: ${describeAccess(failed)}`);
      builder.add({ kind: 'power-off', ...target, detail: 'run failover.powerOffCommand' });
    }
  });
}

/** Only a host that is known to be off is removed. Otherwise it keeps its Node, its member and its volumes. */
export function planFailover(
  input: PlanInput,
  failed: HostRecord,
  isOff: boolean,
): { plan: Plan; request: PlanRequest } {
  const force = failed.phase === 'forcing' || (isOff && failed.phase === 'joined') ? [failed.address] : [];
  const needsSpare = standInOf(failed, input)?.phase !== 'joined' && (force.length > 0 || mayHaveStandIn(failed));
  const attempts = (needsSpare ? sparesFor(failed, input) : []).map((spare) => attempt([spare]));
  return attempts.find(({ plan }) => plan.steps.some(({ kind }) => kind === 'join')) ?? attempts[0] ?? attempt([]);

  function attempt(spare: readonly string[]): { plan: Plan; request: PlanRequest } {
    const request: PlanRequest = { kind: 'failover', failed: failed.address, spare: spare[0], force };
    return { plan: planMembership({ ...input, request }), request };
  }
}

/** Our failure record misses a recovery that nobody watched. The lease, which the cluster keeps, does not. */
export function hasRenewedWithin(node: ObservedNode | undefined, periodMs: number): boolean {
  return hasFreshLease(node) || (node?.lease !== undefined && node.lease.ageMs < periodMs);
}

/** The time of the last renewal, if the host has recovered and failed again since its failure record was made. */
function renewalSinceFailure({ recorded, node }: MatchedHost, { observed }: PlanInput): string | undefined {
  if (!recorded?.failure || !node?.lease) return undefined;
  const renewed = observed.at - node.lease.ageMs;
  // The lease was read some time before the observation ended.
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

function isDead({ access, node }: MatchedHost): boolean {
  return access === 'dead' && !hasFreshLease(node);
}

/** etcd takes no new member while it has a dead one. */
function mayHaveStandIn(failed: HostRecord): boolean {
  return failed.role === 'node' || isForcedOut(failed);
}

function standInOf(failed: HostRecord, { record }: PlanInput): HostRecord | undefined {
  const place = failed.standsInFor ?? failed.address;
  const standIns = [...record.hosts.values()].filter((host) => host.standsInFor === place && !isForcedOut(host));
  return standIns.find(({ address, failure }) => address !== failed.address && (!failure || !failed.standsInFor));
}

/** A spare that has begun to join is finished before another is tried. */
function sparesFor(failed: HostRecord, input: PlanInput): string[] {
  const begun = standInOf(failed, input);
  if (begun) return [begun.address];
  const { desired, record } = input;
  return desired.hosts
    .filter(({ role, address }) => role === 'spare' && !record.hosts.has(address))
    .map(({ address }) => address);
}
