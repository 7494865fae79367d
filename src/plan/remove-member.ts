import { peerAddresses, type Member } from '../model/live.js';
import type { Plan } from '../model/step.js';
import { Draft } from './draft.js';
import { clusterProblems } from './guards.js';
import { Membership } from './membership.js';
import { labelOf } from './quorum.js';
import { callRoll } from './roll-call.js';
import type { Situation } from './situation.js';

/** Takes members out of etcd, under the quorum rule, and touches no host. */
export function planMemberRemoval(situation: Situation, members: readonly Member[]): Plan {
  const draft = new Draft(situation);
  const roll = callRoll(situation);
  const problems = clusterProblems(situation, roll);
  for (const problem of problems) draft.block(problem.host, problem);

  const membership = new Membership(draft, situation);
  for (const member of problems.length > 0 ? [] : members) {
    const owner = roll.entries.find((entry) => entry.member === member);
    const host = owner?.address ?? peerAddresses(member)[0] ?? member.id;
    const inService = owner?.node !== undefined && member.healthy && !member.learner;
    const message = `${labelOf(member)} is a working master. Without its member, its API server would stop.`;
    const refusal =
      membership.checkRemoval(member) ??
      (inService ? { code: 'member-in-service', message, next: `Run: muster node remove ${host}` } : undefined);
    if (refusal) draft.block(host, refusal);
    else membership.remove(member, { host, name: labelOf(member), reason: 'etcd member, to be removed' }, [], true);
  }
  return draft.finish();
}
