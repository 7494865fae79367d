import { isSameVip } from '../../model/vip.js';
import type { PlanBuilder } from '../builder.js';
import type { Inventory } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { FirewallSteps } from '../setup/firewalls.js';
import { activeVip } from './active-vip.js';
import { VipSteps } from './vip-steps.js';

/** Adds, changes or takes off the VIP, after the steps of this plan that roll out the new certificates. */
export function addVipSwitch(input: PlanInput, inventory: Inventory, builder: PlanBuilder): void {
  const [old, wanted] = [activeVip(input), input.desired.settings.apiVip];
  const stored = builder.steps.find(({ body }) => body.kind === 'upload-config');
  if (isSameVip(old, wanted) || !stored) return;
  new VipSteps(builder, input, inventory, wanted).update([stored]);
  if (wanted) return;
  // The firewalls let VRRP through for as long as keepalived ran.
  builder.continueAfter(builder.steps);
  new FirewallSteps(builder, { ...input, record: { ...input.record, apiVip: undefined } }, []).finish(inventory);
}
