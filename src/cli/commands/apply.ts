import { remember } from '../../apply/carry-out.js';
import { planChanges } from '../../plan/plan.js';
import { standingWithdrawals } from '../../plan/withdrawals.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { rosterRequest } from '../roster-request.js';
import { subjectOfFile } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOfFile(invocation), { intent: 'change' }, async (workspace) => {
    const { known, options, session } = workspace;
    const survey = await look(workspace, rosterRequest(options, known));
    const plan = planChanges(survey);
    // A file that was refused outright, perhaps as the wrong one, does not become the file last applied.
    const isTakenUp = plan.steps.length > 0 || plan.blocked.length === 0;
    const fields = { clusterfile: known.file, applied: known.desired, withdrawn: standingWithdrawals(survey) };
    return propose(workspace, { survey, plan, commit: () => remember(session, isTakenUp ? { fields } : {}) });
  });
