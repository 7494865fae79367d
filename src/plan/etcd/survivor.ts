import { majorityOf } from '../../model/majority.js';
import { isLoggedIn } from '../../model/observed.js';
import { isForcedOut } from '../../model/record.js';
import { hasLostData, isMissing } from '../inventory/host-state.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** Whether a recovery could go on from this master, as far as can be told without asking its etcd. */
export function canRecoverFrom({ access, recorded, facts }: MatchedHost): boolean {
  return (
    access === 'logged-in' && recorded?.peerUrls !== undefined && !isForcedOut(recorded) && facts?.hasEtcdData === true
  );
}

/** Whether a recovery may take this master for dead. One that we merely cannot log in to may still be voting. */
export function isGone(entry: MatchedHost): boolean {
  const { access, member, probe } = entry;
  // A survivor that never finished joining cannot probe its peers, so it must be enough that we and etcd both get no answer.
  const isSilent = !isLoggedIn(probe) && probe?.failure === 'unreachable' && !probe.peerProbe;
  return !member?.answers && (access === 'dead' || access === 'different-machine' || isSilent || hasLostData(entry));
}

/** The masters that the record takes for etcd's voters. One that was lost halfway through its join may have been one. */
export function recordedVoters(entries: readonly MatchedHost[]): MatchedHost[] {
  return entries.filter(({ recorded, access }) => {
    if (!recorded || ['wiping', 'tombstone'].includes(recorded.phase)) return false;
    return recorded.memberId !== undefined || (recorded.etcdDataDir !== undefined && access !== 'logged-in');
  });
}

/**
 * An etcd that starts without a quorum answers no client until it has one, so a lost quorum may show only as silence.
 * These are the masters to recover from then, the best first. There are none if enough are up to have a quorum.
 */
export function recoveryCandidates({ observed, record }: PlanInput, entries: readonly MatchedHost[]): MatchedHost[] {
  if (observed.etcd || observed.api || observed.errorCause || record.identity?.externalEtcd) return [];
  const voters = recordedVoters(entries);
  const inPhase = (phase: string): MatchedHost[] =>
    voters.filter((entry) => canRecoverFrom(entry) && entry.recorded?.phase === phase);
  const staying = inPhase('joined');
  const hasLostAny = voters.some(isMissing);
  return hasLostAny && staying.length < majorityOf(voters.length) ? [...staying, ...inPhase('removing')] : [];
}
