import { withChange } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { assumeLive } from '../../plan/offline.js';
import { planChanges } from '../../plan/plan.js';
import { refreshRecord } from '../../plan/refresh.js';
import { renderPlan } from '../../ui/plan.js';
import type { Exit } from '../exit.js';
import type { Action, Invocation } from '../invocation.js';
import { rosterRequest } from '../roster-request.js';
import { subjectOfFile, type Known } from '../subject.js';

export const run: Action = async (invocation) => {
  const subject = await subjectOfFile(invocation);
  if (invocation.options.offline) {
    const known = await subject.load();
    return report(invocation, known, planOffline(invocation, known));
  }
  const { look, withWorkspace } = await import('../workspace.js');
  return withWorkspace(invocation, subject, { intent: 'look' }, async (workspace) => {
    const { known, options } = workspace;
    return report(invocation, known, planChanges(await look(workspace, rosterRequest(options, known))));
  });
};

function planOffline({ options }: Invocation, known: Known): Plan {
  const { desired, record } = known;
  const request = rosterRequest(options, known);
  const situation = { desired, record, request, live: assumeLive(desired, record, request.force ?? [], Date.now()) };
  return planChanges({ ...situation, record: withChange(record, refreshRecord(situation)) });
}

function report({ terminal, options }: Invocation, known: Known, plan: Plan): Exit {
  terminal.show({ ...plan, warnings: [...known.warnings, ...plan.warnings] }, renderPlan);
  if (!options.detailedExitcode) return 'done';
  if (plan.blocked.length > 0) return 'blocked';
  return plan.steps.length > 0 ? 'changes' : 'done';
}
