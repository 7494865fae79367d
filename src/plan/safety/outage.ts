import { advice, muster } from '../../model/advice.js';
import type { Problem } from '../../model/problem.js';
import { isInService } from '../../model/record.js';
import type { Part } from '../../model/rollout.js';
import { traitsOf } from '../../model/step-traits.js';
import type { Plan } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { formatHealthyVoters, hasQuorumWithout } from './quorum.js';
import { answersRequests } from './working-masters.js';

/** Marks a plan that stops the API, and warns of one whose restarts do. A plan that stops it outright says so itself. */
export function withOutage(plan: Plan, input: PlanInput, inventory: Inventory): Plan {
  if (plan.steps.some((step) => traitsOf(step).api === 'stop')) return { ...plan, outage: true };
  const restarting = new Set(plan.steps.filter((step) => traitsOf(step).api === 'restart').map(({ host }) => host));
  // A defragmentation also reaches a member whose join was cut short.
  const masters = inventory.entries.filter(
    ({ address, recorded, member }) =>
      recorded?.role === 'master' && (isInService(recorded) || (member && restarting.has(address))),
  );
  const causes = masters
    .filter(({ address }) => restarting.has(address))
    .map((master) => ({ name: master.name, why: whyNeeded(master, masters, awaitedBefore(master, plan), input) }))
    .filter(({ why }) => why !== undefined);
  if (!causes[0]) return plan;
  const names = formatList(causes.map(({ name }) => name));
  const when = causes.length === 1 ? `${names} restarts` : `each of ${names} restarts`;
  return {
    ...plan,
    outage: true,
    warnings: [...plan.warnings, `The API stops while ${when}, because ${causes[0].why}.`],
  };
}

/** The hosts that the plan has seen to serve before this one's turn, whatever they do now. */
function awaitedBefore({ address }: MatchedHost, { steps }: Plan): string[] {
  const turn = steps.findIndex(({ host }) => host === address);
  return steps.slice(0, turn).flatMap(({ kind, host }) => (kind === 'await-host' ? host : []));
}

/** Why the API cannot do without this master for a moment. What is unknown is not counted on. */
function whyNeeded(
  master: MatchedHost,
  masters: readonly MatchedHost[],
  back: readonly string[],
  { observed, record }: PlanInput,
): string | undefined {
  if (masters.length === 1) return 'it is the only master';
  if (masters.some((each) => hasExpired(each, observed.at))) return 'certificates have expired';
  const serves = ({ address }: MatchedHost, name: Part): boolean | undefined =>
    observed.rollout?.get(address)?.parts.some(({ part, serving }) => part === name && serving);
  const others = masters.filter((other) => other !== master);
  if (!record.identity?.externalEtcd) {
    if (!observed.etcd && !observed.rollout) return 'etcd is not known to be healthy';
    // Where etcd was not asked, each member has answered the health check on its own host.
    const members =
      observed.etcd?.members ??
      masters.map((each) => ({ id: each.address, name: each.name, learner: false, healthy: !!serves(each, 'etcd') }));
    const own = observed.etcd ? master.member : members[masters.indexOf(master)];
    const returning = others.flatMap(({ address, member }) => (back.includes(address) ? (member?.id ?? []) : []));
    const then = members.map((member) => (returning.includes(member.id) ? { ...member, healthy: true } : member));
    if (!hasQuorumWithout(then, own))
      return `etcd, with ${formatHealthyVoters(members)} members healthy, has no quorum without it`;
  }
  return others.some(
    (other) => back.includes(other.address) || (serves(other, 'kube-apiserver') ?? answersRequests(other, observed)),
  )
    ? undefined
    : "no other master's API server is ready";
}

export function hasExpired({ facts }: MatchedHost, now: number): boolean {
  return facts?.certificates?.some(({ expires }) => expires < now) ?? false;
}

/** A rebuilt etcd is served with the master's own certificates, so it would not come up. */
export function checkExpiry(master: MatchedHost, now: number): Problem | undefined {
  if (!hasExpired(master, now)) return undefined;
  const message = `The certificates of ${master.name} have expired, so its control plane would not start.`;
  return { code: 'no-control-plane', message, next: advice`First run: ${muster('certs renew')}` };
}
