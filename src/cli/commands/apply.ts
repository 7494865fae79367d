import type { Action } from '../invocation.js';
import { converge } from '../converge.js';
import { loadPlan, requireSameFile } from '../saved-plan.js';
import { subjectOfFile } from '../subject.js';
import { withWorkspace } from '../workspace.js';

export const run: Action = async (given) => {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  const subject = await subjectOfFile(invocation);
  return withWorkspace(invocation, subject, { intent: 'change', savedPlan: saved?.id }, async (workspace) => {
    if (saved) await requireSameFile(saved, workspace.known);
    return converge(workspace, { saved });
  });
};
