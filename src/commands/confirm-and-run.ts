import { carryOut, remember } from '../apply/run-plan.js';
import { isRefused, type Plan } from '../model/step.js';
import type { Survey } from '../plan/build-input.js';
import type { CommandContext, CommandResult } from './context.js';

interface Proposal {
  readonly survey: Survey;
  readonly plan: Plan;
  /** What the command itself records or edits, after the confirmation and before the first step. */
  readonly commit?: () => Promise<void>;
}

/** Shows the plan, asks, and runs it. Every command that changes a cluster ends here. */
export async function confirmAndRun(
  context: CommandContext,
  { survey, commit, ...proposal }: Proposal,
): Promise<CommandResult> {
  const { known, session, operator } = context;
  const plan = { ...proposal.plan, warnings: [...known.warnings, ...proposal.plan.warnings] };
  operator.showPlan(plan);
  if (!context.mayChange) return { plan };

  const consents = plan.steps.length > 0 ? await operator.confirm(plan) : [];
  await session.team?.prepareFor(plan, survey.live);
  await remember(session, survey.learned);
  // A request that was refused outright leaves no mark. Its file may be the wrong one.
  if (!isRefused(plan)) await commit?.();
  return {
    plan,
    outcome: await operator.supervise(plan, (control) => carryOut(session, survey, plan, consents, control)),
  };
}
