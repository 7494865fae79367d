import type { Request } from '../model/plan-request.js';
import type { Situation } from '../plan/plan-input.js';
import type { CommandContext, Known } from './context.js';
import { addressesOf } from './resolve-host.js';

export interface ApplyFlags {
  readonly forceRemove?: readonly string[];
  readonly rejoin?: readonly string[];
  readonly allowMassRemoval?: boolean;
  readonly upToDate?: boolean;
}

/** What the flags of `plan` and `apply` ask for. */
export function applyRequest(known: Known, flags: ApplyFlags): Request {
  return {
    force: addressesOf(flags.forceRemove ?? [], known),
    rejoin: addressesOf(flags.rejoin ?? [], known),
    allowMassRemoval: flags.allowMassRemoval,
    upToDate: flags.upToDate,
  };
}

export function withSharedFlags(
  { known, flags, author }: Pick<CommandContext, 'known' | 'flags' | 'author'>,
  request: Request,
  desired = known.desired,
): Pick<Situation, 'desired' | 'request'> {
  const { timeoutMs, waitForReplacements, deleteLocalData } = desired.settings.drain;
  const drain = {
    timeoutMs: flags.drainTimeout ?? timeoutMs,
    waitForReplacements: waitForReplacements && flags.waitForReplacements !== false,
    deleteLocalData: flags.deleteLocalData ?? deleteLocalData,
  };
  // A host that the command takes out of the file is still on record.
  const accepted = addressesOf(flags.acceptNewHostKey ?? [], { ...known, desired });
  return {
    desired: { ...desired, settings: { ...desired.settings, drain } },
    request: { ...request, accepted, ignoreBudgets: flags.ignoreBudgets, file: known.file, folder: author.folder },
  };
}
