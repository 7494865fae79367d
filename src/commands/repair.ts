import { planAbort } from '../plan/repair/abort.js';
import { planCleanup } from '../plan/repair/cleanup.js';
import { planForgetting } from '../plan/repair/forget.js';
import { planReset } from '../plan/repair/reset.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { undoRemoval } from './record-removal.js';
import { addressOf, findAddress, unknownHost } from './resolve-host.js';

export async function abortRemovals(context: CommandContext): Promise<CommandResult> {
  const survey = await observeCluster(context, { only: [] });
  const plan = planAbort(survey);
  const kept = plan.steps.flatMap(({ kind, host }) =>
    kind === 'cancel-removal' ? (survey.record.hosts.get(host) ?? []) : [],
  );
  return confirmAndRun(context, {
    survey,
    plan,
    commit: kept.length > 0 ? () => undoRemoval(context, kept) : undefined,
  });
}

export async function cleanUpNode(context: CommandContext, host: string): Promise<CommandResult> {
  const address = addressOf(host, context.known);
  const survey = await observeCluster(context, { only: [address] });
  return confirmAndRun(context, { survey, plan: planCleanup(survey, address) });
}

export async function forgetNode(context: CommandContext, host: string, liftFence = false): Promise<CommandResult> {
  const address = findAddress(host, context.known);
  const survey = await observeCluster(context, { only: [] });
  const plan = planForgetting(survey, address ?? host, liftFence);
  if (address === undefined && plan.steps.length + plan.blocked.length + plan.warnings.length === 0)
    throw unknownHost(host, context.known);
  return confirmAndRun(context, { survey, plan });
}

export async function resetCluster(context: CommandContext): Promise<CommandResult> {
  const survey = await observeCluster(context, { only: [] });
  return confirmAndRun(context, { survey, plan: planReset(survey) });
}
