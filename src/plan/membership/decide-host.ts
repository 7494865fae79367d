import { type Live, type LiveNode, renewsLease } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type Grounds, type HostRecord, isInService } from '../../model/record.js';
import { list, roleWord } from '../../util/words.js';
import { cannotJoin, cannotWipe, evidenceOf, forceCommand } from '../inventory/explain.js';
import type { Entry } from '../inventory/match-hosts.js';
import { isOut } from '../inventory/wanted-hosts.js';
import type { Situation } from '../plan-input.js';

/** What should become of one host, before the others are considered. Reasons are phrases for the plan. */
export interface Verdict {
  /** Without `grounds` it leaves in good order, and is wiped. */
  readonly leave?: { readonly reason: string; readonly grounds?: Grounds };
  readonly join?: string;
  readonly cancel?: true;
  readonly blocked?: Problem;
  readonly warning?: string;
}

export function judge(entry: Entry, situation: Situation): Verdict {
  const { wanted, recorded } = entry;
  if (entry.presence === 'replaced' && entry.node?.lease?.renewing) return { blocked: stillRunning(entry) };
  if (entry.unmatchedNode) return { blocked: nodeNotMatched(entry.unmatchedNode) };
  if (!wanted) return recorded ? judgeUnwanted(entry, recorded, situation) : {};

  if (recorded) return judgeListed(entry, recorded, situation);
  const reason = wanted.standsInFor ? `stands in for ${wanted.standsInFor}` : 'new in the Clusterfile';
  return entry.presence === 'here' ? { join: reason } : { blocked: cannotJoin(entry) };
}

/** From here on, a host that is listed again must be wiped and joined anew. */
export function isPastReturn({ recorded, member }: Entry, { live }: Situation): boolean {
  if (recorded?.phase === 'removing') return recorded.role === 'master' && live.etcd !== undefined && !member;
  return recorded !== undefined && (recorded.phase === 'wiping' || isOut(recorded));
}

/** The recorded machine, with no trace of Kubernetes on it and none of it still running. */
export function isBlank({ presence, facts, node, member }: Entry): boolean {
  return presence === 'here' && facts?.traces.length === 0 && !renewsLease(node) && !member?.answers;
}

/**
 * Somebody has reset it by hand, and may have given it other work. A join or a wipe of ours that was cut short can
 * leave no trace either, and then there is still something to wipe.
 */
export function hasNothingToWipe(entry: Entry): boolean {
  const { recorded, wanted } = entry;
  if (!recorded || recorded.wipeBegun || !isBlank(entry)) return false;
  return isOut(recorded) || (isInService(recorded) && !wanted);
}

export function nothingToWipe({ name }: Entry): string {
  return `${name} has no trace of this cluster, so nothing on it is deleted.`;
}

/** What makes a member an orphan. */
export function lackOf({ recorded, node, member }: Entry, { api, etcd }: Live): 'Node' | 'etcd member' | undefined {
  if (api && !node) return 'Node';
  return etcd && recorded?.role === 'master' && !member ? 'etcd member' : undefined;
}

function judgeUnwanted(entry: Entry, recorded: HostRecord, { request, desired }: Situation): Verdict {
  if (entry.presence === 'replaced') return { leave: { reason: 'reinstalled', grounds: 'reinstalled' } };
  if (entry.presence === 'here') {
    if (isOut(recorded)) return { leave: { reason: 'returned after it was removed' } };
    if (request.only) return { leave: { reason: 'to be removed' } };
    const isSpare = desired.hosts.some(({ address, role }) => address === entry.address && role === 'spare');
    return { leave: { reason: isSpare ? 'to be a spare' : 'no longer in the Clusterfile' } };
  }

  const mayStillRun = entry.presence === 'alive' || (entry.presence !== 'dead' && entry.node?.lease?.renewing === true);
  const grounds = mayStillRun ? 'alive' : 'off';
  const forced = request.force?.includes(entry.address) ?? false;
  if (recorded.phase === 'tombstone' && !(forced && entry.node)) {
    return entry.node
      ? {
          warning: `${entry.name} was removed by force, but its Node has come back. If it is off again, run: ${forceCommand(entry)}`,
        }
      : {};
  }
  // The word that the operator gave to a run that was cut short still holds, for as much as it covered.
  if (forced || (recorded.phase === 'forcing' && (grounds === 'alive' || recorded.grounds !== 'alive'))) {
    return { leave: { reason: `forced: ${evidenceOf(entry)}`, grounds } };
  }
  return { blocked: cannotWipe(entry) };
}

function judgeListed(entry: Entry, recorded: HostRecord, situation: Situation): Verdict {
  const { wanted, presence, name, address } = entry;
  const { request, live } = situation;
  const rejoin = (reason: string, grounds?: Grounds): Verdict =>
    grounds || presence === 'here' ? { leave: { reason, grounds }, join: reason } : { blocked: cannotJoin(entry) };

  if (recorded.failure?.poweredOff && isOut(recorded) && (presence === 'dead' || presence === 'alive')) {
    const warning = `${name} has failed over, and no spare stands in for it. Once it answers, apply joins it again.`;
    return { warning, ...judgeUnwanted(entry, recorded, situation) };
  }
  if (request.force?.includes(address)) return { blocked: cannotForce(entry) };
  if (presence === 'replaced') return rejoin('reinstalled', 'reinstalled');
  if (presence === 'stranger' || presence === 'defected') return { blocked: cannotJoin(entry) };
  if (wanted && wanted.role !== recorded.role) {
    const change = rejoin(`becomes a ${roleWord(wanted.role)}`);
    return { ...change, join: change.join && `was a ${roleWord(recorded.role)}` };
  }
  if (isPastReturn(entry, situation)) return rejoin('listed, but past the point of no return');
  if (recorded.phase === 'joining') {
    if (!request.failover && isWatched(wanted?.standsInFor, situation)) return judgeUnfinishedStandIn(entry);
    return presence === 'here' ? { join: 'its join was cut short' } : { blocked: cannotJoin(entry) };
  }
  if (recorded.phase === 'removing') return { cancel: true };
  if (isBlank(entry)) return rejoin('found blank');

  const lacks = lackOf(entry, live);
  if (lacks && request.rejoin?.includes(address)) return rejoin(`has lost its ${lacks}`);
  if (lacks) {
    return {
      blocked: { code: 'orphan', message: `${name} is an orphan: its ${lacks} has gone.`, next: adoption(entry, live) },
    };
  }
  if (presence === 'here') return {};
  return { warning: `${name} is left as it is, because the Clusterfile lists it: ${evidenceOf(entry)}.` };
}

/** Once the failed host has recovered or been forgotten, `watch` no longer sees its spare's join through. */
function isWatched(failed: string | undefined, { desired, record }: Situation): boolean {
  return desired.settings.failover.enabled && record.hosts.get(failed ?? '')?.failure !== undefined;
}

/** A failover that is failing is `watch`'s to retry. Only a half-made etcd member, which stops other joins, is undone. */
function judgeUnfinishedStandIn({ name, member, presence }: Entry): Verdict {
  if (member && !member.healthy && presence === 'here') return { leave: { reason: 'its join as a spare is stuck' } };
  return { warning: `The spare ${name} has not finished joining. muster watch tries again.` };
}

function adoption(entry: Entry, { etcd }: Live): string {
  const { address, presence, member } = entry;
  if (presence !== 'here') return `Bring it back, or take it out with: ${forceCommand(entry)}`;
  if (member && etcd?.members.length === 1) {
    return 'The only master cannot join anew. To bring its Node back, without its labels and taints, run there: systemctl restart kubelet';
  }
  return `Wipe it and join it again with: muster apply --rejoin ${address}\nOr take it out with: muster node remove ${address}`;
}

function cannotForce({ name, address }: Entry): Problem {
  return {
    code: 'still-listed',
    message: `${name} is not removed, because the Clusterfile lists it.`,
    next: `Delete its entry first, or run: muster node remove ${address} --force`,
  };
}

function stillRunning({ name, address }: Entry): Problem {
  return {
    code: 'still-running',
    message: `Another machine has the address ${address}, but ${name} still renews its lease, so it was not reinstalled.`,
    next: `List ${name} under the address that it has now, or switch it off.`,
  };
}

export function nodeNotMatched({ name, addresses }: LiveNode): Problem {
  return {
    code: 'node-not-matched',
    message: `The Node ${name} was registered by another machine, at ${list(addresses)}, so ${name} is left as it is.`,
    next: `Rename that machine or switch it off, and then run: kubectl delete node ${name}`,
  };
}
