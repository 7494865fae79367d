import { advice, muster } from '../../model/advice.js';
import { unfinishedRotation } from '../../model/ca-rotation.js';
import { isForcedOut } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import type { PlanBuilder } from '../builder.js';
import type { PlanInput } from '../plan-input.js';
import { guardedPlan } from '../safety/gate.js';
import { addEndpointSteps } from './endpoint-steps.js';
import { changesEndpoint } from './wanted-endpoint.js';

/** For `apply`, which does nothing else while the endpoint changes. Without such a change there is no plan. */
export function planEndpointChange(input: PlanInput): Plan | undefined {
  if (!changesEndpoint(input) || input.record.caRotation) return undefined;
  return guardedPlan(input, { skips: [] }, (builder, inventory) => {
    if (!addEndpointSteps(builder, input, inventory)) return;

    for (const { address, wanted, recorded } of inventory.entries) {
      if (wanted?.role === (recorded && !isForcedOut(recorded) ? recorded.role : undefined)) continue;
      const message = 'No host joins or leaves until the endpoint has changed.';
      builder.block(address, { code: 'endpoint-first', message, next: advice`Then run: ${muster('apply')}` });
    }
    builder.warn(advice`This plan only changes the endpoint. Run ${muster('apply')} again for any other change.`);
  });
}

/** The change waits for a rotation of the CAs, which keeps the API servers' old certificates until its end. */
export function holdEndpointChange(input: PlanInput, builder: PlanBuilder): void {
  const { caRotation, hosts } = input.record;
  const [host = ''] = hosts.keys();
  if (caRotation && changesEndpoint(input))
    builder.blockCluster(host, unfinishedRotation(caRotation, 'The endpoint does not change'));
}
