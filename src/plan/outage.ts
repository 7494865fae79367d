import { isInService } from '../model/record.js';
import { traitsOf } from '../model/step-traits.js';
import type { Plan } from '../model/step.js';
import { list } from '../model/words.js';
import { hasQuorumWithout, tally } from './quorum.js';
import type { Entry, Roll } from './roll-call.js';
import { answersRequests } from './serving.js';
import type { Situation } from './situation.js';

/** Marks a plan that stops the API, and warns of one whose restarts do. A plan that stops it outright says so itself. */
export function withOutage(plan: Plan, situation: Situation, roll: Roll): Plan {
  if (plan.steps.some((step) => traitsOf(step).api === 'stop')) return { ...plan, outage: true };
  const restarting = new Set(plan.steps.filter((step) => traitsOf(step).api === 'restart').map(({ host }) => host));
  const masters = roll.entries.filter(({ recorded }) => recorded?.role === 'master' && isInService(recorded));
  const causes = masters
    .filter(({ address }) => restarting.has(address))
    .map((master) => ({ name: master.name, why: whyNeeded(master, masters, situation) }))
    .filter(({ why }) => why !== undefined);
  if (!causes[0]) return plan;
  const names = list(causes.map(({ name }) => name));
  const when = causes.length === 1 ? `${names} restarts` : `each of ${names} restarts`;
  return {
    ...plan,
    outage: true,
    warnings: [...plan.warnings, `The API stops while ${when}, because ${causes[0].why}.`],
  };
}

/** Why the API cannot do without this master for a moment. What is unknown is not counted on. */
function whyNeeded(master: Entry, masters: readonly Entry[], { live, record }: Situation): string | undefined {
  if (masters.length === 1) return 'it is the only master';
  if (!record.identity?.externalEtcd) {
    if (!live.etcd) return 'etcd is not known to be healthy';
    const { members } = live.etcd;
    if (!hasQuorumWithout(members, master.member))
      return `etcd, with ${tally(members)} members healthy, has no quorum without it`;
  }
  return masters.some((other) => other !== master && answersRequests(other, live))
    ? undefined
    : "no other master's API server is ready";
}
