import { OBSERVE_ONLY } from '../model/plan-request.js';
import { planAbort } from '../plan/repair/abort.js';
import { planCleanup } from '../plan/repair/cleanup.js';
import { planForgetting } from '../plan/repair/forget.js';
import { planRebuild, recordRebuild } from '../plan/repair/rebuild.js';
import { planReset } from '../plan/repair/reset.js';
import { saveIfChanged } from '../session/record-store.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { undoRemoval } from './record-removal.js';
import { findAddress, resolveHost, unknownHost } from './resolve-host.js';

export async function abortRemovals(context: CommandContext): Promise<CommandResult> {
  const input = await observeCluster(context, OBSERVE_ONLY);
  const plan = planAbort(input);
  const kept = plan.steps.flatMap(({ kind, host }) =>
    kind === 'cancel-removal' ? (input.record.hosts.get(host) ?? []) : [],
  );
  return confirmAndRun(context, {
    input,
    plan,
    commit: kept.length > 0 ? () => undoRemoval(context, kept) : undefined,
  });
}

export async function cleanUpNode(context: CommandContext, host: string): Promise<CommandResult> {
  const address = resolveHost(host, context.cluster);
  const input = await observeCluster(context, { kind: 'hosts', hosts: [address] });
  return confirmAndRun(context, { input, plan: planCleanup(input, address) });
}

export async function forgetNode(context: CommandContext, host: string, liftFence = false): Promise<CommandResult> {
  const address = findAddress(host, context.cluster);
  const input = await observeCluster(context, OBSERVE_ONLY);
  const plan = planForgetting(input, address ?? host, liftFence);
  if (address === undefined && plan.steps.length + plan.blocked.length + plan.warnings.length === 0)
    throw unknownHost(host, context.cluster);
  return confirmAndRun(context, { input, plan });
}

export async function resetCluster(context: CommandContext): Promise<CommandResult> {
  const input = await observeCluster(context, OBSERVE_ONLY);
  return confirmAndRun(context, { input, plan: planReset(input) });
}

export async function rebuildNode(context: CommandContext, host: string): Promise<CommandResult> {
  const address = resolveHost(host, context.cluster);
  const input = await observeCluster(context, { kind: 'hosts', hosts: [address], rejoin: [address], rebuild: true });
  const commit = (): Promise<void> => saveIfChanged(context.session.store, { fields: recordRebuild(input, address) });
  return confirmAndRun(context, { input, plan: planRebuild(input, address), commit });
}
