import { planReset } from '../../plan/reset.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (given) => {
  // As in sealos, --force here only skips the prompt.
  const invocation = { ...given, options: { ...given.options, yes: given.options.yes ?? given.options.force } };
  return withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const survey = await look(workspace, { only: [] });
    return propose(workspace, { survey, plan: planReset(survey) });
  });
};
