import { advice, muster } from '../../model/advice.js';
import { withoutAddresses } from '../../model/desired.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { describeAccess } from '../inventory/explain.js';
import { isPastPointOfNoReturn } from '../inventory/host-state.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** Wipes a host that is already out of the cluster, and no other, whether or not the Clusterfile lists it. */
export function planCleanup(given: PlanInput, address: string): Plan {
  const input = { ...given, desired: withoutAddresses(given.desired, [address]) };
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    const entry = inventory.entries.find((each) => each.address === address);
    if (!entry?.recorded) return;
    const problem = checkCleanup(entry, input);
    if (problem) builder.block(address, problem);
    else addMembershipSteps(input, inventory, builder);
  });
}

function checkCleanup(entry: MatchedHost, input: PlanInput): Problem | undefined {
  const { address, name, access } = entry;
  if (!isPastPointOfNoReturn(entry, input)) {
    return {
      code: 'still-a-member',
      message: `${name} is in the cluster, and only a host that was removed is cleaned up.`,
      next: advice`To remove and wipe it, run: ${muster('node remove', address)}`,
    };
  }
  if (access === 'logged-in' || access === 'reinstall-accepted') return undefined;
  const isAnother = access === 'different-machine' || access === 'other-cluster';
  return {
    code: isAnother ? 'another-machine' : 'unreachable',
    message: `${name} was not wiped: ${describeAccess(entry)}.${isAnother ? ' Only the recorded machine is ever wiped.' : ''}`,
    next: advice`If the old disk is gone for good, run: ${muster('node forget', address, '--lift-fence')}`,
  };
}
