import type { CommandContext, LoadedCluster } from '../../commands/context.js';
import { planOffline } from '../../commands/plan-offline.js';
import type { Plan } from '../../model/step.js';
import { listWrittenFiles, renderFiles } from '../../ui/files.js';
import { renderLoss } from '../../ui/loss.js';
import { renderPlan } from '../../ui/plan.js';
import type { Invocation } from '../command.js';
import { dryRunExit, type Exit } from '../exit.js';
import { clusterFromFile, type ClusterRef } from '../open/find-cluster.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import type { ApplyCommandOptions } from '../parse/shared-flags.js';

type PlanOptions = ApplyCommandOptions & {
  readonly offline?: boolean;
  readonly out?: string;
  readonly showFiles?: boolean;
  readonly ifLost?: readonly string[];
};

export async function runPlanCommand(invocation: Invocation<PlanOptions>): Promise<Exit> {
  const target = await clusterFromFile(invocation);
  if (invocation.options.ifLost) return showLoss(invocation, target, invocation.options.ifLost);
  return invocation.options.offline ? showOffline(invocation, target) : showOnline(invocation, target);
}

async function showOnline(invocation: Invocation<PlanOptions>, target: ClusterRef): Promise<Exit> {
  const { options } = invocation;
  // Imported here so that an offline plan does not load the SSH and Kubernetes clients.
  const [{ planClusterfile }, { savePlan }] = await Promise.all([
    import('../../commands/apply.js'),
    import('../open/saved-plan.js'),
  ]);
  const show = async (context: CommandContext): Promise<Exit> => {
    const { input, plan } = await planClusterfile(context, options);
    if (options.out !== undefined) await savePlan(options, context.cluster, input, plan, options.out);
    return report(invocation, { ...context.cluster, record: input.record }, plan);
  };
  // A name in a flag must be looked up in the newest record.
  const namesHosts = [options.forceRemove, options.rejoin, options.acceptNewHostKey].some((hosts) => hosts?.length);
  return withReadOnlyCluster(invocation, show, { target, syncsMeanwhile: !namesHosts });
}

async function showLoss(
  invocation: Invocation<PlanOptions>,
  target: ClusterRef,
  hosts: readonly string[],
): Promise<Exit> {
  const { assessLossOf } = await import('../../commands/if-lost.js');
  const show = async (context: CommandContext): Promise<Exit> => {
    const loss = await assessLossOf(context, hosts);
    invocation.terminal.show(loss, renderLoss);
    return invocation.options.detailedExitcode && !loss.api.holds ? 'blocked' : 'done';
  };
  return withReadOnlyCluster(invocation, show, { target });
}

async function showOffline(invocation: Invocation<PlanOptions>, target: ClusterRef): Promise<Exit> {
  const { options, header } = invocation;
  const cluster = await target.load();
  const author = { who: header.who, folder: await target.folder.id() };
  return report(invocation, cluster, planOffline({ cluster, flags: options, author }, options, Date.now()));
}

function report({ terminal, options }: Invocation<PlanOptions>, cluster: LoadedCluster, plan: Plan): Exit {
  const files = options.showFiles ? listWrittenFiles(plan, cluster.desired, cluster.record) : undefined;
  terminal.show({ ...plan, warnings: [...cluster.warnings, ...plan.warnings], files }, (shown, paint, width) =>
    [renderPlan(shown, paint, width), ...renderFiles(shown.files ?? [], paint)].join('\n\n'),
  );
  return dryRunExit(plan, options.detailedExitcode);
}
