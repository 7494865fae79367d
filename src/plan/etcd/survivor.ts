import { majorityOf } from '../../model/majority.js';
import { answered } from '../../model/observed.js';
import type { Entry } from '../inventory/match-hosts.js';
import { isOut } from '../inventory/wanted-hosts.js';
import type { Situation } from '../plan-input.js';

/** Whether a recovery could go on from this master, as far as can be told without asking its etcd. */
export function mayTakeOver({ presence, recorded, facts }: Entry): boolean {
  return presence === 'here' && recorded?.peerUrls !== undefined && !isOut(recorded) && facts?.hasEtcdData === true;
}

/** Whether a recovery may take this master for dead. One that we merely cannot log in to may still be voting. */
export function isGone({ presence, member, sighting }: Entry): boolean {
  // A survivor that never finished joining is no witness, so the silence of the member must do instead.
  const isSilent = !answered(sighting) && sighting?.failure === 'unreachable' && !sighting.witness;
  return !member?.answers && (presence === 'dead' || presence === 'stranger' || isSilent);
}

/** The masters that the record takes for etcd's voters. One that was lost halfway through its join may have been one. */
export function recordedVoters(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ recorded, presence }) => {
    if (!recorded || ['wiping', 'tombstone'].includes(recorded.phase)) return false;
    return recorded.memberId !== undefined || (recorded.etcdDataDir !== undefined && presence !== 'here');
  });
}

/**
 * An etcd that starts without a quorum answers no client until it has one, so a lost quorum may show only as silence.
 * These are the masters to recover from then, the best first. There are none if enough are up to have a quorum.
 */
export function silentSurvivors({ live, record }: Situation, entries: readonly Entry[]): Entry[] {
  if (live.etcd || live.api || live.troubleCause || record.identity?.externalEtcd) return [];
  const voters = recordedVoters(entries);
  const inPhase = (phase: string): Entry[] =>
    voters.filter((entry) => mayTakeOver(entry) && entry.recorded?.phase === phase);
  const staying = inPhase('joined');
  const hasLostAny = voters.some(({ presence }) => presence !== 'here');
  return hasLostAny && staying.length < majorityOf(voters.length) ? [...staying, ...inPhase('removing')] : [];
}
