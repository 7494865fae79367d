import type { DesiredCluster } from '../model/desired.js';
import type { PlanRequest } from '../model/plan-request.js';
import type { GatheredInput } from '../plan/build-input.js';
import { type GatherOptions, gatherPlanInput } from '../session/gather-input.js';
import type { CommandContext } from './context.js';
import { withSharedFlags } from './request.js';

interface ObserveOptions extends Pick<GatherOptions, 'adjustScope'> {
  /** What the command wants, where that is not the Clusterfile as it stands. */
  readonly desired?: DesiredCluster;
}

/** Observes the cluster, with the flags that every command shares added to the command's own request. */
export function observeCluster(
  context: CommandContext,
  request: PlanRequest,
  options: ObserveOptions = {},
): Promise<GatheredInput> {
  const { session, operator, mayChange } = context;
  const asked = withSharedFlags(context, request, options.desired);
  session.targets.list(asked.desired);
  return gatherPlanInput({ ...session, desired: asked.desired }, asked.request, {
    waitsForLeases: mayChange,
    acceptsKey: mayChange ? operator.acceptsKey : undefined,
    asksLogin: operator.asksLogin,
    adjustScope: options.adjustScope,
  });
}
