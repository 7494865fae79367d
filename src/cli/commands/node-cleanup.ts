import { planCleanup } from '../../plan/cleanup.js';
import { addressOf } from '../hosts.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const address = addressOf(invocation.args[0] ?? '', workspace.known);
    const survey = await look(workspace, { only: [address] });
    return propose(workspace, { survey, plan: planCleanup(survey, address) });
  });
