import type { StepTarget } from '../../model/step.js';
import type { Impact } from '../../model/workload.js';
import { pluralise } from '../../util/words.js';
import type { Dependencies, HostWork, PendingStep, PlanBuilder } from '../builder.js';
import { isMaster, type MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { checkImpact, drainConsents, impactsOf, withoutLocalVolumes } from '../workloads/drain-impact.js';

export interface Rolling {
  readonly after?: Dependencies;
  /** How many workers go together. By default `upgrade.maxUnavailable`. */
  readonly batchSize?: number;
  /** Adds one host's steps, and returns the last. A host that is left out returns none. */
  readonly planHost: (entry: MatchedHost, after: Dependencies) => PendingStep | undefined;
}

/**
 * Masters one by one, then workers in batches, each in the order given. Each batch follows the one before it, so the
 * first failure stops the rest. Returns what comes after all of them.
 */
export function planRolling({ desired }: PlanInput, hosts: readonly MatchedHost[], rolling: Rolling): Dependencies {
  const { after = [], batchSize = desired.settings.upgrade.maxUnavailable, planHost } = rolling;
  const masters = hosts.filter(isMaster);
  const workers = hosts.filter((entry) => !isMaster(entry));
  return [...inBatches(masters, 1), ...inBatches(workers, batchSize)].reduce<Dependencies>((before, batch) => {
    const done = batch.flatMap((entry) => planHost(entry, before) ?? []);
    return done.length > 0 ? done : before;
  }, after);
}

export interface Drained {
  readonly target: StepTarget;
  /** It is recorded with the cordon, so that only the same operation resumes from it. */
  readonly operation: 'upgrade';
  /** Not called for a host that is blocked, so that the steps which it adds are left out too. */
  readonly after: () => Dependencies;
  readonly work: PendingStep['body'];
}

/** Cordons and drains a host that stays, does the work, and uncordons it. One that may not be drained is blocked. */
export function planDrained(
  builder: PlanBuilder,
  input: PlanInput,
  entry: MatchedHost,
  drained: Drained,
): PendingStep | undefined {
  const { target, operation, after, work } = drained;
  const impact = assessDrains(input, [entry]).get(entry.name);
  const problems = impact ? checkImpact(entry.name, impact, drainConsents(input)) : [];
  for (const problem of problems) builder.block(entry.address, problem);
  if (problems.length > 0) return undefined;

  const cordon = builder.add({ kind: 'cordon', stays: true, operation, ...target, detail: '' }, after());
  const drain = builder.add({ ...describeDrain(impact), ...target }, [cordon]);
  return builder.add({ ...describeUncordon(entry), ...target }, [builder.add(work, [drain])]);
}

/** By name, what it does to the pods if these hosts, which stay, are drained together. */
export function assessDrains({ observed: { api } }: PlanInput, hosts: readonly MatchedHost[]): Map<string, Impact> {
  const nodes = hosts.flatMap(({ node }) => node ?? []);
  const impacts = api?.workloads ? [...impactsOf(nodes, api.nodes, [], api.workloads)] : [];
  return new Map(impacts.map(([name, impact]) => [name, withoutLocalVolumes(impact)]));
}

export function describeDrain(impact: Impact | undefined): HostWork {
  return { kind: 'drain', stays: true, impact, detail: impact ? pluralise(impact.moving.length, 'pod') : '' };
}

export function describeUncordon({ recorded, node }: MatchedHost): HostWork & { kind: 'uncordon' } {
  if (recorded?.maintenance) return { kind: 'uncordon', detail: 'not yet: it stays in maintenance' };
  const wasCordoned = recorded?.removal ? !recorded.removal.ourCordon : node?.cordoned;
  return { kind: 'uncordon', detail: wasCordoned ? 'your own cordon stays' : '' };
}

function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  const batches: Item[][] = [];
  for (let start = 0; start < items.length; start += size) batches.push(items.slice(start, start + size));
  return batches;
}
