import { advice, muster, type Text } from '../../model/advice.js';
import { isNodeUp, type Observed, type ObservedNode } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type ForceReason, type HostRecord, isForcedOut } from '../../model/record.js';
import { formatList, roleWord } from '../../util/words.js';
import { cannotJoin, cannotWipe, describeAccess, forceCommand, inMaintenance } from '../inventory/explain.js';
import { awaitsConfirmation, hasNoKubernetes, isPastPointOfNoReturn, missingPart } from '../inventory/host-state.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

export interface Removal {
  readonly reason: string;
  /** Set when the host is forced out. Otherwise it is drained and wiped. */
  readonly grounds?: ForceReason;
}

/** What should become of one host, before the others are considered. Reasons are phrases for the plan. */
export type HostDecision = { readonly warning?: Text } & Readonly<
  | { kind: 'keep' }
  | { kind: 'block'; problem: Problem }
  | { kind: 'cancel-removal' }
  | { kind: 'join'; joinReason: string }
  | { kind: 'remove'; leave: Removal }
  | { kind: 'rejoin'; leave: Removal; joinReason: string }
>;

const keep = (warning?: Text): HostDecision => ({ kind: 'keep', warning });
const block = (problem: Problem): HostDecision => ({ kind: 'block', problem });
const remove = (reason: string, grounds?: ForceReason): HostDecision => ({
  kind: 'remove',
  leave: { reason, grounds },
});

export function decideHost(entry: MatchedHost, input: PlanInput): HostDecision {
  const { wanted, recorded } = entry;
  if (entry.leftAlone && wanted?.role === entry.role) return keep();
  if (entry.leftAlone) return block(inMaintenance(entry, wanted ? 'It keeps its role' : 'It is not removed'));
  if (entry.access === 'reinstall-accepted' && entry.node?.lease?.renewalSeen) return block(stillRunning(entry));
  if (entry.unmatchedNode) return block(nodeNotMatched(entry.unmatchedNode));
  if (!wanted) return recorded ? decideUnwanted(entry, recorded, input) : keep();
  if (recorded) return decideListed(entry, recorded, input);
  return join(entry, wanted.standsInFor ? `stands in for ${wanted.standsInFor}` : 'new in the Clusterfile');
}

function join(entry: MatchedHost, joinReason: string): HostDecision {
  return entry.access === 'logged-in' ? { kind: 'join', joinReason } : block(cannotJoin(entry));
}

function rejoin(entry: MatchedHost, reason: string, joinReason = reason): HostDecision {
  return entry.access === 'logged-in' ? { kind: 'rejoin', leave: { reason }, joinReason } : block(cannotJoin(entry));
}

function decideUnwanted(entry: MatchedHost, recorded: HostRecord, { request, desired }: PlanInput): HostDecision {
  const { access, address, name, node } = entry;
  if (access === 'reinstall-accepted') return remove('reinstalled', 'reinstalled');
  if (access === 'logged-in') {
    if (isForcedOut(recorded)) return remove('returned after it was removed');
    if (request.kind !== 'clusterfile') return remove('to be removed');
    const isSpare = desired.hosts.some((host) => host.address === address && host.role === 'spare');
    return remove(isSpare ? 'to be a spare' : 'no longer in the Clusterfile');
  }

  const forced = request.force?.includes(address) ?? false;
  if (recorded.phase === 'tombstone' && !(forced && node)) {
    if (!node) return keep();
    return keep(
      advice`${name} was removed by force, but its Node has come back. If it is off again, run: ${forceCommand(entry)}`,
    );
  }
  const mayStillRun = access === 'no-login' || (access !== 'dead' && node?.lease?.renewalSeen === true);
  const grounds = mayStillRun ? 'alive' : 'off';
  // What the operator confirmed for a run that was cut short still holds. "It may stay unwiped" does not cover "it is off".
  const wasConfirmed = recorded.phase === 'forcing' && (grounds === 'alive' || recorded.grounds !== 'alive');
  if (forced || wasConfirmed) return remove(`forced: ${describeAccess(entry)}`, grounds);
  if (request.kind !== 'replace') return block(cannotWipe(entry));
  return block(cannotWipe(entry, muster('node replace', address, '--with', request.endpoint, '--force')));
}

function decideListed(entry: MatchedHost, recorded: HostRecord, input: PlanInput): HostDecision {
  const { wanted, access, name, address } = entry;
  const { request, observed } = input;

  if (recorded.failure?.poweredOff && isForcedOut(recorded) && (access === 'dead' || access === 'no-login')) {
    const decision = decideUnwanted(entry, recorded, input);
    const warning = `${name} has failed over, and no spare stands in for it. Once it answers, apply joins it again.`;
    return { ...decision, warning: decision.warning ?? warning };
  }
  if (request.force?.includes(address)) return block(cannotForce(entry));
  if (access === 'reinstall-accepted')
    return { kind: 'rejoin', leave: { reason: 'reinstalled', grounds: 'reinstalled' }, joinReason: 'reinstalled' };
  if (access === 'different-machine' || access === 'other-cluster') return block(cannotJoin(entry));
  if (wanted && wanted.role !== recorded.role)
    return rejoin(entry, `becomes a ${roleWord(wanted.role)}`, `was a ${roleWord(recorded.role)}`);
  if (isPastPointOfNoReturn(entry, input)) return rejoin(entry, 'listed, but past the point of no return');
  const rebuilds = request.kind === 'hosts' && request.rebuild;
  if (recorded.phase === 'joining' && !(rebuilds && hasJoinedSick(entry, input))) {
    const isWatchJoining = request.kind !== 'failover' && isWatched(wanted?.standsInFor, input);
    return isWatchJoining ? decideUnfinishedSpare(entry) : join(entry, 'its join was cut short');
  }
  if (rebuilds) return rejoin(entry, 'to be rebuilt');
  if (recorded.phase === 'removing') return { kind: 'cancel-removal' };
  if (hasNoKubernetes(entry)) return rejoin(entry, 'found blank');

  const missing = missingPart(entry, observed);
  if (missing && request.rejoin?.includes(address)) return rejoin(entry, `has lost its ${missing}`);
  if (missing) {
    const message = `${name} is an orphan: its ${missing} has gone.`;
    return block({ code: 'orphan', message, next: orphanAdvice(entry, observed) });
  }
  if (access === 'logged-in') return keep();
  return keep(`${name} is left as it is, because the Clusterfile lists it: ${describeAccess(entry)}.`);
}

/** Its join would only wait for it again. */
function hasJoinedSick(entry: MatchedHost, { record }: PlanInput): boolean {
  const { node, member, facts } = entry;
  const isSick = !isNodeUp(node) || member?.healthy === false || facts?.health?.kubelet?.state === 'failing';
  return isSick && awaitsConfirmation(entry, record);
}

/** Once the failed host has recovered or been forgotten, `watch` no longer retries its spare's join. */
function isWatched(failed: string | undefined, { desired, record }: PlanInput): boolean {
  return desired.settings.failover.enabled && record.hosts.get(failed ?? '')?.failure !== undefined;
}

/** `watch` retries the join. `apply` only removes a half-joined etcd member, because that stops other masters' joins. */
function decideUnfinishedSpare({ name, member, access }: MatchedHost): HostDecision {
  if (member && !member.healthy && access === 'logged-in') return remove('its join as a spare is stuck');
  return keep(advice`The spare ${name} has not finished joining. ${muster('watch')} tries again.`);
}

function orphanAdvice(entry: MatchedHost, { etcd }: Observed): Text {
  const { address, access, member } = entry;
  if (access !== 'logged-in') return advice`Bring it back, or take it out with: ${forceCommand(entry)}`;
  if (member && etcd?.members.length === 1) {
    return 'The only master cannot be wiped and joined again. To bring its Node back, without its labels and taints, run there: systemctl restart kubelet';
  }
  return advice`Wipe it and join it again with: ${muster('apply', '--rejoin', address)}\nOr take it out with: ${muster('node remove', address)}`;
}

function cannotForce({ name, address }: MatchedHost): Problem {
  return {
    code: 'still-listed',
    message: `${name} is not removed, because the Clusterfile lists it.`,
    next: advice`Delete its entry first, or run: ${muster('node remove', address, '--force')}`,
  };
}

function stillRunning({ name, address }: MatchedHost): Problem {
  return {
    code: 'still-running',
    message: `Another machine has the address ${address}, but ${name} still renews its lease, so it was not reinstalled.`,
    next: `List ${name} under the address that it has now, or switch it off.`,
  };
}

export function nodeNotMatched({ name, addresses }: ObservedNode): Problem {
  return {
    code: 'node-not-matched',
    message: `The Node ${name} was registered by another machine, at ${formatList(addresses)}, so ${name} is left as it is.`,
    next: `Rename that machine or switch it off, and then run: kubectl delete node ${name}`,
  };
}
