import { remember } from '../../apply/carry-out.js';
import { parseEndpoint } from '../../model/address.js';
import { OperatorError } from '../../model/problem.js';
import { inEffect } from '../../plan/in-effect.js';
import { planReconfiguration } from '../../plan/rollout.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord, type Known } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) => {
  const names = invocation.options.altNames ?? [];
  const bad = names.find(
    (name) => parseEndpoint(name.replace(/^\*\./, ''))?.address === undefined || /^[^:]*:\d+$/.test(name),
  );
  if (bad !== undefined) {
    throw new OperatorError({
      code: 'bad-input',
      message: `${bad} is no DNS name or address.`,
      next: 'Give names without a port.',
    });
  }
  // What the file has gained since it was last applied is not this command's to roll out.
  const desire = ({ record, desired }: Known): Known['desired'] => ({
    ...(record.applied ?? desired),
    hosts: desired.hosts,
  });
  return withWorkspace(
    invocation,
    await subjectOnRecord(invocation),
    { intent: 'change', desire },
    async (workspace) => {
      const seen = await look(workspace, { only: [] });
      const altNames = [...new Set([...(seen.record.altNames ?? []), ...names])];
      const survey = { ...seen, desired: inEffect(seen.desired, { ...seen.record, altNames }, seen.images?.current) };
      const plan = planReconfiguration(survey);
      const commit = (): Promise<void> =>
        remember(workspace.session, plan.steps.length > 0 ? { fields: { altNames } } : {});
      return propose(workspace, { survey, plan, commit });
    },
  );
};
