import { advice, muster, type Text } from '../../model/advice.js';
import { hasFreshLease, type Observed, type ObservedNode } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type ForceReason, type HostRecord, isInService } from '../../model/record.js';
import { formatList, roleWord } from '../../util/words.js';
import { cannotJoin, cannotWipe, describeAccess, forceCommand } from '../inventory/explain.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { isForcedOut } from '../inventory/wanted-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** What should become of one host, before the others are considered. Reasons are phrases for the plan. */
export interface HostDecision {
  /** Without `grounds` it leaves in good order, and is wiped. */
  readonly leave?: { readonly reason: string; readonly grounds?: ForceReason };
  readonly join?: string;
  readonly cancel?: true;
  readonly blocked?: Problem;
  readonly warning?: Text;
}

export function decideHost(entry: MatchedHost, input: PlanInput): HostDecision {
  const { wanted, recorded } = entry;
  if (entry.access === 'reinstall-accepted' && entry.node?.lease?.renewalSeen) return { blocked: stillRunning(entry) };
  if (entry.unmatchedNode) return { blocked: nodeNotMatched(entry.unmatchedNode) };
  if (!wanted) return recorded ? decideUnwanted(entry, recorded, input) : {};

  if (recorded) return decideListed(entry, recorded, input);
  const reason = wanted.standsInFor ? `stands in for ${wanted.standsInFor}` : 'new in the Clusterfile';
  return entry.access === 'logged-in' ? { join: reason } : { blocked: cannotJoin(entry) };
}

/** From here on, a host that is listed again must be wiped and joined anew. */
export function isPastPointOfNoReturn({ recorded, member }: MatchedHost, { observed }: PlanInput): boolean {
  if (recorded?.phase === 'removing') return recorded.role === 'master' && observed.etcd !== undefined && !member;
  return recorded !== undefined && (recorded.phase === 'wiping' || isForcedOut(recorded));
}

/** The recorded machine, with no trace of Kubernetes on it and none of it still running. */
export function hasNoKubernetes({ access, facts, node, member }: MatchedHost): boolean {
  return access === 'logged-in' && facts?.kubernetesFiles.length === 0 && !hasFreshLease(node) && !member?.answers;
}

/**
 * Somebody has reset it by hand, and may have given it other work. A join or a wipe of ours that was cut short can
 * leave no trace either, and then there is still something to wipe.
 */
export function hasNothingToWipe(entry: MatchedHost): boolean {
  const { recorded, wanted } = entry;
  if (!recorded || recorded.wipeBegun || !hasNoKubernetes(entry)) return false;
  return isForcedOut(recorded) || (isInService(recorded) && !wanted);
}

export function nothingToWipe({ name }: MatchedHost): string {
  return `${name} has no trace of this cluster, so nothing on it is deleted.`;
}

/** What makes a member an orphan. */
export function missingPart(
  { recorded, node, member }: MatchedHost,
  { api, etcd }: Observed,
): 'Node' | 'etcd member' | undefined {
  if (api && !node) return 'Node';
  return etcd && recorded?.role === 'master' && !member ? 'etcd member' : undefined;
}

function decideUnwanted(entry: MatchedHost, recorded: HostRecord, { request, desired }: PlanInput): HostDecision {
  if (entry.access === 'reinstall-accepted') return { leave: { reason: 'reinstalled', grounds: 'reinstalled' } };
  if (entry.access === 'logged-in') {
    if (isForcedOut(recorded)) return { leave: { reason: 'returned after it was removed' } };
    if (request.kind !== 'clusterfile') return { leave: { reason: 'to be removed' } };
    const isSpare = desired.hosts.some(({ address, role }) => address === entry.address && role === 'spare');
    return { leave: { reason: isSpare ? 'to be a spare' : 'no longer in the Clusterfile' } };
  }

  const mayStillRun =
    entry.access === 'no-login' || (entry.access !== 'dead' && entry.node?.lease?.renewalSeen === true);
  const grounds = mayStillRun ? 'alive' : 'off';
  const forced = request.force?.includes(entry.address) ?? false;
  if (recorded.phase === 'tombstone' && !(forced && entry.node)) {
    return entry.node
      ? {
          warning: advice`${entry.name} was removed by force, but its Node has come back. If it is off again, run: ${forceCommand(entry)}`,
        }
      : {};
  }
  // The word that the operator gave to a run that was cut short still holds, for as much as it covered.
  if (forced || (recorded.phase === 'forcing' && (grounds === 'alive' || recorded.grounds !== 'alive'))) {
    return { leave: { reason: `forced: ${describeAccess(entry)}`, grounds } };
  }
  return { blocked: cannotWipe(entry) };
}

function decideListed(entry: MatchedHost, recorded: HostRecord, input: PlanInput): HostDecision {
  const { wanted, access, name, address } = entry;
  const { request, observed } = input;
  const rejoin = (reason: string, grounds?: ForceReason): HostDecision =>
    grounds || access === 'logged-in' ? { leave: { reason, grounds }, join: reason } : { blocked: cannotJoin(entry) };

  if (recorded.failure?.poweredOff && isForcedOut(recorded) && (access === 'dead' || access === 'no-login')) {
    const warning = `${name} has failed over, and no spare stands in for it. Once it answers, apply joins it again.`;
    return { warning, ...decideUnwanted(entry, recorded, input) };
  }
  if (request.force?.includes(address)) return { blocked: cannotForce(entry) };
  if (access === 'reinstall-accepted') return rejoin('reinstalled', 'reinstalled');
  if (access === 'different-machine' || access === 'other-cluster') return { blocked: cannotJoin(entry) };
  if (wanted && wanted.role !== recorded.role) {
    const change = rejoin(`becomes a ${roleWord(wanted.role)}`);
    return { ...change, join: change.join && `was a ${roleWord(recorded.role)}` };
  }
  if (isPastPointOfNoReturn(entry, input)) return rejoin('listed, but past the point of no return');
  if (recorded.phase === 'joining') {
    if (request.kind !== 'failover' && isWatched(wanted?.standsInFor, input)) return decideUnfinishedSpare(entry);
    return access === 'logged-in' ? { join: 'its join was cut short' } : { blocked: cannotJoin(entry) };
  }
  if (recorded.phase === 'removing') return { cancel: true };
  if (hasNoKubernetes(entry)) return rejoin('found blank');

  const lacks = missingPart(entry, observed);
  if (lacks && request.rejoin?.includes(address)) return rejoin(`has lost its ${lacks}`);
  if (lacks) {
    return {
      blocked: {
        code: 'orphan',
        message: `${name} is an orphan: its ${lacks} has gone.`,
        next: orphanAdvice(entry, observed),
      },
    };
  }
  if (access === 'logged-in') return {};
  return { warning: `${name} is left as it is, because the Clusterfile lists it: ${describeAccess(entry)}.` };
}

/** Once the failed host has recovered or been forgotten, `watch` no longer sees its spare's join through. */
function isWatched(failed: string | undefined, { desired, record }: PlanInput): boolean {
  return desired.settings.failover.enabled && record.hosts.get(failed ?? '')?.failure !== undefined;
}

/** A failover that is failing is `watch`'s to retry. Only a half-made etcd member, which stops other joins, is undone. */
function decideUnfinishedSpare({ name, member, access }: MatchedHost): HostDecision {
  if (member && !member.healthy && access === 'logged-in') return { leave: { reason: 'its join as a spare is stuck' } };
  return { warning: advice`The spare ${name} has not finished joining. ${muster('watch')} tries again.` };
}

function orphanAdvice(entry: MatchedHost, { etcd }: Observed): Text {
  const { address, access, member } = entry;
  if (access !== 'logged-in') return advice`Bring it back, or take it out with: ${forceCommand(entry)}`;
  if (member && etcd?.members.length === 1) {
    return 'The only master cannot join anew. To bring its Node back, without its labels and taints, run there: systemctl restart kubelet';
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
