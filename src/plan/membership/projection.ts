import { isInService } from '../../model/record.js';
import type { PlanBuilder } from '../builder.js';
import { type Inventory, isMaster, isWorking, type MatchedHost, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { WorkingMasters } from '../safety/working-masters.js';
import { FirewallSteps } from '../setup/firewalls.js';
import { ImageOrder } from '../software/image-order.js';
import { activeVip } from '../vip/active-vip.js';
import { VipSteps } from '../vip/vip-steps.js';
import { BalancerSteps } from './balancers.js';
import type { MembershipChange } from './change.js';
import { ProjectedEtcd } from './etcd-members.js';
import { HookSteps } from './hooks.js';

/** The cluster as the steps so far will have left it. */
export interface Projection {
  readonly input: PlanInput;
  readonly inventory: Inventory;
  readonly builder: PlanBuilder;
  /** The hosts that this plan neither joins nor removes, and that we are logged in to. */
  readonly staying: readonly WorkingHost[];
  readonly etcd: ProjectedEtcd;
  readonly balancers: BalancerSteps;
  readonly vip: VipSteps;
  readonly firewalls: FirewallSteps;
  readonly images: ImageOrder;
  readonly hooks: HookSteps;
  readonly workingMasters: WorkingMasters;
  /** A master to run commands on. */
  workingMaster(): MatchedHost | undefined;
}

export function startProjection(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  changes: readonly MembershipChange[],
): Projection {
  const leaving = new Set(changes.filter(({ leave }) => leave).map(({ entry }) => entry));
  const inService = inventory.entries.filter(({ recorded }) => recorded && isInService(recorded));
  const staying = inService.filter(isWorking).filter((entry) => !leaving.has(entry));
  const masters = inService.filter(isMaster);
  // A worker needs the API until it is drained, which takes a new master if none of the old ones stays.
  const aMasterStays = staying.some(isMaster);
  const workers = inService.filter(
    (entry) => !isMaster(entry) && (!leaving.has(entry) || (!aMasterStays && entry.access === 'logged-in')),
  );
  // A master that an earlier run has taken out of the balancers is not put back on its way out, unless it is needed.
  const balanced = masters.filter(
    (entry) => !(aMasterStays && leaving.has(entry) && entry.recorded?.phase === 'removing'),
  );
  const workingMasters = new WorkingMasters(masters, input.observed);
  return {
    input,
    inventory,
    builder,
    staying,
    etcd: new ProjectedEtcd(builder, input),
    balancers: new BalancerSteps(builder, input, balanced, workers),
    vip: new VipSteps(builder, input, inventory, activeVip(input), leaving),
    firewalls: new FirewallSteps(builder, input, changes),
    images: new ImageOrder(builder, input, staying, changes),
    hooks: new HookSteps(builder, input),
    workingMasters,
    workingMaster: () => inventory.entries.find(({ address }) => workingMasters.has(address)),
  };
}
