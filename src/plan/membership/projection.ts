import type { Draft } from '../builder.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { WorkingMasters } from '../safety/working-masters.js';
import { Installs } from '../software/image-steps.js';
import { Balancers } from './balancers.js';
import type { Move } from './check-changes.js';
import { Membership } from './etcd-members.js';

/** The cluster as the steps so far will have left it. */
export interface Course {
  readonly situation: Situation;
  readonly draft: Draft;
  readonly membership: Membership;
  readonly balancers: Balancers;
  readonly installs: Installs;
  readonly workingMasters: WorkingMasters;
}

export function beginCourse(situation: Situation, roll: Roll, draft: Draft, moves: readonly Move[]): Course {
  const leaving = new Set(moves.filter(({ leave }) => leave).map(({ entry }) => entry));
  const inService = (role: string): Entry[] =>
    roll.entries.filter(({ recorded }) => recorded?.role === role && ['joined', 'removing'].includes(recorded.phase));
  const masters = inService('master');
  // A worker needs the API until it is drained, which takes a new master if none of the old ones stays.
  const aMasterStays = masters.some((entry) => entry.presence === 'here' && !leaving.has(entry));
  const workers = inService('node').filter(
    (entry) => !leaving.has(entry) || (!aMasterStays && entry.presence === 'here'),
  );
  // A master that an earlier run has taken out of the balancers is not put back on its way out, unless it is needed.
  const balanced = masters.filter(
    (entry) => !(aMasterStays && leaving.has(entry) && entry.recorded?.phase === 'removing'),
  );
  return {
    situation,
    draft,
    membership: new Membership(draft, situation),
    balancers: new Balancers(draft, situation, balanced, workers),
    installs: new Installs(draft, situation, roll, moves),
    workingMasters: new WorkingMasters(masters, situation.live),
  };
}
