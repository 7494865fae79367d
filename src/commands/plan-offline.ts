import type { Plan } from '../model/step.js';
import { planApply } from '../plan/apply.js';
import { buildOfflineInput } from '../plan/build-input.js';
import type { CommandContext } from './context.js';
import { type ApplyFlags, applyRequest, withSharedFlags } from './request.js';

/** The plan of `apply`, from the Clusterfile and the record alone. */
export function planOffline(
  context: Pick<CommandContext, 'cluster' | 'flags' | 'author'>,
  flags: ApplyFlags,
  now: number,
): Plan {
  const { cluster } = context;
  const asked = withSharedFlags(context, applyRequest(cluster, flags));
  return planApply(buildOfflineInput({ ...asked, record: cluster.record }, now));
}
