import type { ClusterRecord, Revision } from '../model/record.js';

const TRAIL_LENGTH = 200;

type Copy = Pick<ClusterRecord, 'lineage' | 'serial' | 'trail'>;

export function extendTrail(trail: readonly Revision[], revision: Revision): readonly Revision[] {
  const earlier = trail.at(-1)?.run === revision.run ? trail.slice(0, -1) : trail;
  return [...earlier, revision].slice(-TRAIL_LENGTH);
}

/**
 * Compares our copy of the record with theirs. A higher serial alone proves nothing, because both may have changed.
 * From serial 5, our run A reaches 9 and their run B reaches 7. Our trail lacks B and theirs lacks A, so the copies
 * have diverged. Had we fetched B's changes before running A, ours would be newer.
 */
export function compareCopies(ours: Copy, theirs: Copy): 'same' | 'newer' | 'older' | 'diverged' {
  if (ours.serial === 0) return 'older';
  if (ours.lineage !== theirs.lineage) return 'diverged';
  const [isNewer, isOlder] = [descendsFrom(ours, theirs), descendsFrom(theirs, ours)];
  if (isNewer) return isOlder ? 'same' : 'newer';
  return isOlder ? 'older' : 'diverged';
}

function descendsFrom({ trail = [] }: Copy, ancestor: Copy): boolean {
  const last = ancestor.trail?.at(-1);
  if (trail.some(({ run, serial }) => run === last?.run && serial >= ancestor.serial)) return true;
  // A copy that is older than the whole trail cannot be checked, and is treated as an ancestor.
  return trail.length === TRAIL_LENGTH && ancestor.serial < (trail[0]?.serial ?? 0);
}
