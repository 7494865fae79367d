import type { DesiredCluster } from '../model/desired.js';
import type { Request } from '../model/plan-request.js';
import type { Survey } from '../plan/build-input.js';
import { survey, type SurveyOptions } from '../session/gather-input.js';
import type { CommandContext } from './context.js';
import { withSharedFlags } from './request.js';

interface ObserveOptions extends Pick<SurveyOptions, 'widen'> {
  /** What the command wants, where that is not the Clusterfile as it stands. */
  readonly desired?: DesiredCluster;
}

/** Observes the cluster, with the flags that every command shares added to the command's own request. */
export function observeCluster(
  context: CommandContext,
  request: Request,
  options: ObserveOptions = {},
): Promise<Survey> {
  const { session, operator, mayChange } = context;
  const asked = withSharedFlags(context, request, options.desired);
  session.targets.list(asked.desired);
  return survey({ ...session, desired: asked.desired }, asked.request, {
    settles: mayChange,
    acceptsKey: mayChange ? operator.acceptsKey : undefined,
    asksLogin: operator.asksLogin,
    widen: options.widen,
  });
}
