import type { DesiredCluster } from '../../model/desired.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { callRoll } from '../inventory/match-hosts.js';
import { withHostsListed } from '../inventory/wanted-hosts.js';
import { isPastReturn } from '../membership/decide-host.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { Situation } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** The Clusterfile, with every host listed again whose removal may yet be called off. */
function withRemovingHosts(desired: DesiredCluster, record: ClusterRecord): DesiredCluster {
  return withHostsListed(
    desired,
    [...record.hosts.values()].filter(({ phase }) => phase === 'removing'),
  );
}

/** Calls off every removal that has not passed its point of no return. */
export function planAbort(given: Situation): Plan {
  const situation = { ...given, desired: withRemovingHosts(given.desired, given.record) };
  return guardedPlan(situation, { skips: FILE_GUARDS }, (draft, roll) => {
    const leaving = roll.entries.filter(({ recorded }) =>
      ['removing', 'wiping', 'forcing'].includes(recorded?.phase ?? ''),
    );
    const tooLate = leaving.filter((entry) => isPastReturn(entry, situation));
    const kept = leaving.filter((entry) => !tooLate.includes(entry)).map(({ address }) => address);
    const narrowed = { ...situation, request: { only: kept, rejoin: kept } };
    addMembershipSteps(narrowed, callRoll(narrowed), draft);
    for (const { address, name } of tooLate) {
      draft.block(address, {
        code: 'past-no-return',
        message: `The removal of ${name} has passed its point of no return.`,
        next: 'To have it back, list it in the Clusterfile, and it is wiped and joined anew by: muster apply',
      });
    }
  });
}
