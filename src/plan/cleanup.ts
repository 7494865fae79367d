import type { Plan } from '../model/step.js';
import { Draft } from './draft.js';
import { evidenceOf } from './evidence.js';
import { planChanges } from './plan.js';
import { callRoll } from './roll-call.js';
import type { Situation } from './situation.js';
import { isPastReturn } from './verdict.js';

/** Wipes a host that is already out of the cluster, and no other, whether or not the Clusterfile lists it. */
export function planCleanup(situation: Situation, address: string): Plan {
  const entry = callRoll(situation).entries.find((each) => each.address === address);
  const draft = new Draft(situation);
  if (!entry?.recorded) return draft.finish();
  const { name, presence } = entry;

  if (!isPastReturn(entry, situation)) {
    const message = `${name} is in the cluster, and only a host that was removed is cleaned up.`;
    draft.block(address, {
      code: 'still-a-member',
      message,
      next: `To remove and wipe it, run: muster node remove ${address}`,
    });
  } else if (presence !== 'here' && presence !== 'replaced') {
    const isAnother = presence === 'stranger' || presence === 'defected';
    draft.block(address, {
      code: isAnother ? 'another-machine' : 'unreachable',
      message: `${name} was not wiped: ${evidenceOf(entry)}.${isAnother ? ' Only the recorded machine is ever wiped.' : ''}`,
      next: `If the old disk is gone for good, run: muster node forget ${address} --lift-fence`,
    });
  } else {
    const hosts = situation.desired.hosts.filter((host) => host.address !== address);
    return planChanges({ ...situation, desired: { ...situation.desired, hosts } });
  }
  return draft.finish();
}
