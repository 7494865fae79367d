import { planRenewal } from '../../plan/certificates.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const survey = await look(workspace, { only: [] }, { widen: (focus) => ({ ...focus, hostsOnly: true }) });
    return propose(workspace, { survey, plan: planRenewal(survey) });
  });
