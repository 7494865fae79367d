import type { LoadedCluster } from '../../commands/context.js';
import { planOffline } from '../../commands/plan-offline.js';
import type { Plan } from '../../model/step.js';
import { renderPlan } from '../../ui/plan.js';
import { type Exit, exitOfDryRun } from '../exit.js';
import type { CommandHandler, Invocation } from '../invocation.js';
import { clusterFromFile, type ClusterRef } from '../open/find-cluster.js';

export const run: CommandHandler = async (invocation) =>
  (invocation.options.offline ? showOffline : showOnline)(invocation, await clusterFromFile(invocation));

async function showOnline(invocation: Invocation, subject: ClusterRef): Promise<Exit> {
  const [{ withOpenCluster }, { planClusterfile }] = await Promise.all([
    import('../open/open-cluster.js'),
    import('../../commands/apply.js'),
  ]);
  return withOpenCluster(invocation, subject, { intent: 'look' }, async (context) => {
    const { cluster, options } = context;
    const { input, plan } = await planClusterfile(context, options);
    if (options.out !== undefined)
      await (await import('../open/saved-plan.js')).savePlan(context, input, plan, options.out);
    return report(invocation, cluster, plan);
  });
}

async function showOffline(invocation: Invocation, subject: ClusterRef): Promise<Exit> {
  const { options, header } = invocation;
  const cluster = await subject.load();
  const author = { who: header.who, folder: await subject.folder.id() };
  return report(invocation, cluster, planOffline({ cluster, flags: options, author }, options, Date.now()));
}

function report({ terminal, options }: Invocation, cluster: LoadedCluster, plan: Plan): Exit {
  terminal.show({ ...plan, warnings: [...cluster.warnings, ...plan.warnings] }, renderPlan);
  return exitOfDryRun(plan, options.detailedExitcode);
}
