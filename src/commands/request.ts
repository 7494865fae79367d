import type { PlanRequest } from '../model/plan-request.js';
import type { PlanInput } from '../plan/plan-input.js';
import type { CommandContext, LoadedCluster } from './context.js';
import { resolveHosts } from './resolve-host.js';

export interface ApplyFlags {
  readonly forceRemove?: readonly string[];
  readonly rejoin?: readonly string[];
  readonly allowMassRemoval?: boolean;
  readonly upToDate?: boolean;
}

/** What the flags of `plan` and `apply` ask for. */
export function applyRequest(cluster: LoadedCluster, flags: ApplyFlags): PlanRequest {
  return {
    kind: 'clusterfile',
    force: resolveHosts(flags.forceRemove ?? [], cluster),
    rejoin: resolveHosts(flags.rejoin ?? [], cluster),
    allowMassRemoval: flags.allowMassRemoval,
    upToDate: flags.upToDate,
  };
}

export function withSharedFlags(
  { cluster, flags, author }: Pick<CommandContext, 'cluster' | 'flags' | 'author'>,
  request: PlanRequest,
  desired = cluster.desired,
): Pick<PlanInput, 'desired' | 'request'> {
  const { timeoutMs, waitForReplacements, deleteLocalData } = desired.settings.drain;
  const drain = {
    timeoutMs: flags.drainTimeout ?? timeoutMs,
    waitForReplacements: waitForReplacements && flags.waitForReplacements !== false,
    deleteLocalData: flags.deleteLocalData ?? deleteLocalData,
  };
  // A host that the command takes out of the file is still on record.
  const accepted = resolveHosts(flags.acceptNewHostKey ?? [], { ...cluster, desired });
  return {
    desired: { ...desired, settings: { ...desired.settings, drain } },
    request: {
      ...request,
      acceptedKeys: accepted,
      ignoreBudgets: flags.ignoreBudgets,
      file: cluster.file,
      folder: author.folder,
    },
  };
}
