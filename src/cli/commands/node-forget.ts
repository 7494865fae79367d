import { planForgetting } from '../../plan/forget.js';
import { findAddress, unknownHost } from '../hosts.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const {
      args: [host = ''],
      known,
      options,
    } = workspace;
    const address = findAddress(host, known);
    const survey = await look(workspace, { only: [] });
    const plan = planForgetting(survey, address ?? host, options.liftFence ?? false);
    if (address === undefined && plan.steps.length + plan.blocked.length + plan.warnings.length === 0)
      throw unknownHost(host, known);
    return propose(workspace, { survey, plan });
  });
