import type { Known } from '../../commands/context.js';
import { planOffline } from '../../commands/plan-offline.js';
import type { Plan } from '../../model/step.js';
import { renderPlan } from '../../ui/plan.js';
import { type Exit, exitOfDryRun } from '../exit.js';
import type { Action, Invocation } from '../invocation.js';
import { type Subject, subjectOfFile } from '../open/find-cluster.js';

export const run: Action = async (invocation) =>
  (invocation.options.offline ? showOffline : showOnline)(invocation, await subjectOfFile(invocation));

async function showOnline(invocation: Invocation, subject: Subject): Promise<Exit> {
  const [{ withWorkspace }, { planClusterfile }] = await Promise.all([
    import('../open/open-cluster.js'),
    import('../../commands/apply.js'),
  ]);
  return withWorkspace(invocation, subject, { intent: 'look' }, async (workspace) => {
    const { known, options } = workspace;
    const { survey, plan } = await planClusterfile(workspace, options);
    if (options.out !== undefined)
      await (await import('../open/saved-plan.js')).savePlan(workspace, survey, plan, options.out);
    return report(invocation, known, plan);
  });
}

async function showOffline(invocation: Invocation, subject: Subject): Promise<Exit> {
  const { options, header } = invocation;
  const known = await subject.load();
  const author = { who: header.who, folder: await subject.folder.id() };
  return report(invocation, known, planOffline({ known, flags: options, author }, options, Date.now()));
}

function report({ terminal, options }: Invocation, known: Known, plan: Plan): Exit {
  terminal.show({ ...plan, warnings: [...known.warnings, ...plan.warnings] }, renderPlan);
  return exitOfDryRun(plan, options.detailedExitcode);
}
