import type { PlanBuilder } from '../builder.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { WorkingMasters } from '../safety/working-masters.js';
import { ImageSteps } from '../software/image-steps.js';
import { BalancerSteps } from './balancers.js';
import type { MembershipChange } from './check-changes.js';
import { ProjectedEtcd } from './etcd-members.js';

/** The cluster as the steps so far will have left it. */
export interface Projection {
  readonly input: PlanInput;
  readonly builder: PlanBuilder;
  readonly etcd: ProjectedEtcd;
  readonly balancers: BalancerSteps;
  readonly images: ImageSteps;
  readonly workingMasters: WorkingMasters;
}

export function startProjection(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  changes: readonly MembershipChange[],
): Projection {
  const leaving = new Set(changes.filter(({ leave }) => leave).map(({ entry }) => entry));
  const inService = (role: string): MatchedHost[] =>
    inventory.entries.filter(
      ({ recorded }) => recorded?.role === role && ['joined', 'removing'].includes(recorded.phase),
    );
  const masters = inService('master');
  // A worker needs the API until it is drained, which takes a new master if none of the old ones stays.
  const aMasterStays = masters.some((entry) => entry.access === 'logged-in' && !leaving.has(entry));
  const workers = inService('node').filter(
    (entry) => !leaving.has(entry) || (!aMasterStays && entry.access === 'logged-in'),
  );
  // A master that an earlier run has taken out of the balancers is not put back on its way out, unless it is needed.
  const balanced = masters.filter(
    (entry) => !(aMasterStays && leaving.has(entry) && entry.recorded?.phase === 'removing'),
  );
  return {
    input,
    builder,
    etcd: new ProjectedEtcd(builder, input),
    balancers: new BalancerSteps(builder, input, balanced, workers),
    images: new ImageSteps(builder, input, inventory, changes),
    workingMasters: new WorkingMasters(masters, input.observed),
  };
}
