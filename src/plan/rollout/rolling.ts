import type { StepTarget } from '../../model/step.js';
import { pluralise } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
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
  const { observed } = input;
  const { target, operation, after, work } = drained;
  const { node, recorded } = entry;
  const found =
    node && observed.api?.workloads && impactsOf([node], observed.api.nodes, [], observed.api.workloads).get(node.name);
  const impact = found && withoutLocalVolumes(found);
  const problems = impact ? checkImpact(entry.name, impact, drainConsents(input)) : [];
  for (const problem of problems) builder.block(entry.address, problem);
  if (problems.length > 0) return undefined;

  const cordon = builder.add({ kind: 'cordon', stays: true, operation, ...target, detail: '' }, after());
  const detail = impact ? pluralise(impact.moving.length, 'pod') : '';
  const drain = builder.add({ kind: 'drain', stays: true, impact, ...target, detail }, [cordon]);
  const wasCordoned = recorded?.removal ? !recorded.removal.ourCordon : node?.cordoned;
  const uncordon = { kind: 'uncordon', ...target, detail: wasCordoned ? 'your own cordon stays' : '' } as const;
  return builder.add(uncordon, [builder.add(work, [drain])]);
}

function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  const batches: Item[][] = [];
  for (let start = 0; start < items.length; start += size) batches.push(items.slice(start, start + size));
  return batches;
}
