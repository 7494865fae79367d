import { withChange } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { assumeLive } from '../../plan/offline.js';
import { refreshRecord } from '../../plan/refresh.js';
import { planApply } from '../../plan/rollout.js';
import { renderPlan } from '../../ui/plan.js';
import { exitOfDryRun, type Exit } from '../exit.js';
import type { Action, Invocation } from '../invocation.js';
import { rosterRequest } from '../roster-request.js';
import { subjectOfFile, type Known, type Subject } from '../subject.js';

export const run: Action = async (invocation) =>
  (invocation.options.offline ? planOffline : planOnline)(invocation, await subjectOfFile(invocation));

async function planOnline(invocation: Invocation, subject: Subject): Promise<Exit> {
  const { look, withWorkspace } = await import('../workspace.js');
  return withWorkspace(invocation, subject, { intent: 'look' }, async (workspace) => {
    const { known, options, folder } = workspace;
    const survey = await look(workspace, rosterRequest(options, known, await folder.id()));
    const plan = planApply(survey);
    if (options.out !== undefined)
      await (await import('../saved-plan.js')).savePlan(workspace, survey, plan, options.out);
    return report(invocation, known, plan);
  });
}

async function planOffline(invocation: Invocation, subject: Subject): Promise<Exit> {
  const known = await subject.load();
  const { desired, record } = known;
  const request = rosterRequest(invocation.options, known, await subject.folder.id());
  const situation = { desired, record, request, live: assumeLive(desired, record, request.force ?? [], Date.now()) };
  return report(invocation, known, planApply({ ...situation, record: withChange(record, refreshRecord(situation)) }));
}

function report({ terminal, options }: Invocation, known: Known, plan: Plan): Exit {
  terminal.show({ ...plan, warnings: [...known.warnings, ...plan.warnings] }, renderPlan);
  return exitOfDryRun(plan, options.detailedExitcode);
}
