import { advice, muster } from '../../model/advice.js';
import type { DesiredCluster } from '../../model/desired.js';
import { isRebootDue } from '../../model/downtime.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { isPastPointOfNoReturn } from '../inventory/host-state.js';
import { matchHosts, stepTarget } from '../inventory/match-hosts.js';
import { withHostsListed } from '../inventory/wanted-hosts.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** The Clusterfile, with every host listed again whose removal may yet be cancelled. */
function withRemovingHosts(desired: DesiredCluster, record: ClusterRecord): DesiredCluster {
  return withHostsListed(
    desired,
    [...record.hosts.values()].filter(({ phase }) => phase === 'removing'),
  );
}

/** Cancels every removal that has not passed its point of no return, and every reboot that is not finished. */
export function planAbort(given: PlanInput): Plan {
  const input = { ...given, desired: withRemovingHosts(given.desired, given.record) };
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    const leaving = inventory.entries.filter(({ recorded }) =>
      ['removing', 'wiping', 'forcing'].includes(recorded?.phase ?? ''),
    );
    const tooLate = leaving.filter((entry) => isPastPointOfNoReturn(entry, input));
    const kept = leaving.filter((entry) => !tooLate.includes(entry)).map(({ address }) => address);
    const narrowed: PlanInput = { ...input, request: { kind: 'hosts', hosts: kept, rejoin: kept } };
    addMembershipSteps(narrowed, matchHosts(narrowed), builder);
    for (const entry of inventory.entries.filter(({ recorded }) => isRebootDue(recorded))) {
      const { cordonedFor, removal, maintenance } = entry.recorded ?? {};
      const detail = cordonedFor === 'reboot' && removal?.ourCordon && !maintenance ? 'lift our cordon' : '';
      builder.add({ kind: 'cancel-reboot', ...stepTarget(entry, 'its reboot is called off'), detail });
    }
    for (const { address, name } of tooLate) {
      builder.block(address, {
        code: 'past-no-return',
        message: `The removal of ${name} has passed its point of no return.`,
        next: advice`To have it back, list it in the Clusterfile, and it is wiped and joined again by: ${muster('apply')}`,
      });
    }
  });
}
