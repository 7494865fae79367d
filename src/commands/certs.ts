import { IN_PLACE } from '../model/plan-request.js';
import { effectiveConfig } from '../plan/inventory/effective-config.js';
import { planRenewal } from '../plan/rollout/certificates.js';
import { planReconfiguration } from '../plan/rollout/plan.js';
import { withRolloutFacts } from '../session/gather-input.js';
import { saveIfChanged } from '../session/record-store.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';

export async function renewCerts(context: CommandContext): Promise<CommandResult> {
  const seen = await observeCluster(context, IN_PLACE, { adjustScope: (scope) => ({ ...scope, hostsOnly: true }) });
  const input = await withRolloutFacts(seen, context.session, 'masters');
  return confirmAndRun(context, { input, plan: planRenewal(input) });
}

/** Adds names to the API servers' certificates. */
export async function addAltNames(context: CommandContext, names: readonly string[]): Promise<CommandResult> {
  const { record, desired: file } = context.cluster;
  const altNames = [...new Set([...(record.altNames ?? []), ...names])];
  // Edits to the file since it was last applied are left for apply to roll out.
  const desired = effectiveConfig({ ...(record.applied ?? file), hosts: file.hosts }, { ...record, altNames });
  const seen = await observeCluster(context, IN_PLACE, { desired });
  const input = await withRolloutFacts(seen, context.session, 'due');
  const plan = planReconfiguration(input);
  const commit = (): Promise<void> =>
    saveIfChanged(context.session.store, plan.steps.length > 0 ? { fields: { altNames } } : {});
  return confirmAndRun(context, { input, plan, commit });
}
