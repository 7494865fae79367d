import type { Subject } from '../../model/step.js';
import { count } from '../../util/words.js';
import type { After, Draft, DraftStep } from '../builder.js';
import type { Entry } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { checkImpact, impactsOf, whileStaying } from '../workloads/drain-impact.js';

export interface Rolling {
  readonly after?: After;
  /** How many workers go together. By default `upgrade.maxUnavailable`. */
  readonly batchSize?: number;
  /** Adds one host's steps, and returns the last. A host that is left out returns none. */
  readonly planHost: (entry: Entry, after: After) => DraftStep | undefined;
}

/**
 * Masters one by one, then workers in batches, each in the order given. Each batch follows the one before it, so the
 * first failure stops the rest. Returns what comes after all of them.
 */
export function planRolling({ desired }: Situation, hosts: readonly Entry[], rolling: Rolling): After {
  const { after = [], batchSize = desired.settings.upgrade.maxUnavailable, planHost } = rolling;
  const masters = hosts.filter(isMaster);
  const workers = hosts.filter((entry) => !isMaster(entry));
  return [...inBatches(masters, 1), ...inBatches(workers, batchSize)].reduce<After>((before, batch) => {
    const done = batch.flatMap((entry) => planHost(entry, before) ?? []);
    return done.length > 0 ? done : before;
  }, after);
}

export interface Drained {
  readonly subject: Subject;
  /** Is recorded with the cordon, so that only the same operation resumes from it. */
  readonly operation: 'upgrade';
  readonly after: () => After;
  readonly work: DraftStep['body'];
}

/** Cordons and drains a host that stays, does the work, and uncordons it. One that may not be drained is blocked. */
export function planDrained(draft: Draft, situation: Situation, entry: Entry, drained: Drained): DraftStep | undefined {
  const { desired, live, request } = situation;
  const { subject, operation, after, work } = drained;
  const { node, recorded } = entry;
  const found = node && live.api?.workloads && impactsOf([node], live.api.nodes, [], live.api.workloads).get(node.name);
  const impact = found && whileStaying(found);
  const consents = { ...desired.settings.drain, ignoreBudgets: request.ignoreBudgets ?? false };
  const problems = impact ? checkImpact(entry.name, impact, consents) : [];
  for (const problem of problems) draft.block(entry.address, problem);
  if (problems.length > 0) return undefined;

  const cordon = draft.add({ kind: 'cordon', stays: true, operation, ...subject, detail: '' }, after());
  const detail = impact ? count(impact.moving.length, 'pod') : '';
  const drain = draft.add({ kind: 'drain', stays: true, impact, ...subject, detail }, [cordon]);
  const isTheirs = recorded?.removal ? !recorded.removal.ourCordon : node?.cordoned;
  const uncordon = { kind: 'uncordon', ...subject, detail: isTheirs ? 'your own cordon stays' : '' } as const;
  return draft.add(uncordon, [draft.add(work, [drain])]);
}

export function isMaster({ recorded }: Entry): boolean {
  return recorded?.role === 'master';
}

function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  const batches: Item[][] = [];
  for (let start = 0; start < items.length; start += size) batches.push(items.slice(start, start + size));
  return batches;
}
