import { runPlan } from '../apply/run-plan.js';
import { isRefused, type Plan } from '../model/step.js';
import type { GatheredInput } from '../plan/build-input.js';
import { saveIfChanged } from '../session/record-store.js';
import type { Backup } from '../state/backup.js';
import type { CommandContext, CommandResult } from './context.js';

interface Proposal {
  readonly input: GatheredInput;
  readonly plan: Plan;
  readonly backup?: Backup;
  /** What the command itself records or edits, after the confirmation and before the first step. */
  readonly commit?: () => Promise<void>;
}

/** Shows the plan, asks, and runs it. Every command that changes a cluster ends here. */
export async function confirmAndRun(
  context: CommandContext,
  { input, backup, commit, ...proposal }: Proposal,
): Promise<CommandResult> {
  const { cluster, session, operator } = context;
  const plan = { ...proposal.plan, warnings: [...cluster.warnings, ...proposal.plan.warnings] };
  operator.showPlan(plan);
  if (!context.mayChange) return { plan };

  const consents = plan.steps.length > 0 ? await operator.confirm(plan) : [];
  await session.coordinator.prepareFor(plan, input.observed);
  await saveIfChanged(session.store, input.learned);
  // A refused request is not recorded, because its Clusterfile may be the wrong one.
  if (!isRefused(plan)) await commit?.();
  return {
    plan,
    outcome: await operator.supervise(plan, (control) => runPlan(session, { input, plan, consents, backup }, control)),
  };
}
