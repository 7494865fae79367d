import { advice, muster } from '../../model/advice.js';
import { isForcedOut } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import type { PlanInput } from '../plan-input.js';
import { guardedPlan } from '../safety/gate.js';
import { addEndpointSteps } from './endpoint-steps.js';
import { changesEndpoint } from './wanted-endpoint.js';

/** For `apply`, which does nothing else while the endpoint changes. Without such a change there is no plan. */
export function planEndpointChange(input: PlanInput): Plan | undefined {
  if (!changesEndpoint(input)) return undefined;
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
