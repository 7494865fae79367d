import type { Plan } from '../model/step.js';
import { planChanges } from './plan.js';
import { callRoll } from './roll-call.js';
import type { Situation } from './situation.js';
import { isPastReturn } from './verdict.js';

/** Calls off every removal that has not passed its point of no return. `desired` must list those hosts again. */
export function planAbort(situation: Situation): Plan {
  const leaving = callRoll(situation).entries.filter(({ recorded }) =>
    ['removing', 'wiping', 'forcing'].includes(recorded?.phase ?? ''),
  );
  const tooLate = leaving.filter((entry) => isPastReturn(entry, situation));
  const kept = leaving.filter((entry) => !tooLate.includes(entry)).map(({ address }) => address);
  const plan = planChanges({ ...situation, request: { only: kept, rejoin: kept } });
  const blocked = tooLate.map(({ address, name }) => ({
    host: address,
    code: 'past-no-return',
    message: `The removal of ${name} has passed its point of no return.`,
    next: 'To have it back, list it in the Clusterfile, and it is wiped and joined anew by: muster apply',
  }));
  return { ...plan, blocked: [...plan.blocked, ...blocked] };
}
