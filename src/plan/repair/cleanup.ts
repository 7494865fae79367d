import { withoutAddresses } from '../../model/desired.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { evidenceOf } from '../inventory/explain.js';
import type { Entry } from '../inventory/match-hosts.js';
import { isPastReturn } from '../membership/decide-host.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { Situation } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** Wipes a host that is already out of the cluster, and no other, whether or not the Clusterfile lists it. */
export function planCleanup(given: Situation, address: string): Plan {
  const situation = { ...given, desired: withoutAddresses(given.desired, [address]) };
  return guardedPlan(situation, { skips: FILE_GUARDS }, (draft, roll) => {
    const entry = roll.entries.find((each) => each.address === address);
    if (!entry?.recorded) return;
    const problem = checkCleanup(entry, situation);
    if (problem) draft.block(address, problem);
    else addMembershipSteps(situation, roll, draft);
  });
}

function checkCleanup(entry: Entry, situation: Situation): Problem | undefined {
  const { address, name, presence } = entry;
  if (!isPastReturn(entry, situation)) {
    return {
      code: 'still-a-member',
      message: `${name} is in the cluster, and only a host that was removed is cleaned up.`,
      next: `To remove and wipe it, run: muster node remove ${address}`,
    };
  }
  if (presence === 'here' || presence === 'replaced') return undefined;
  const isAnother = presence === 'stranger' || presence === 'defected';
  return {
    code: isAnother ? 'another-machine' : 'unreachable',
    message: `${name} was not wiped: ${evidenceOf(entry)}.${isAnother ? ' Only the recorded machine is ever wiped.' : ''}`,
    next: `If the old disk is gone for good, run: muster node forget ${address} --lift-fence`,
  };
}
