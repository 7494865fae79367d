import { OperatorError } from '../../model/problem.js';
import { planRecovery } from '../../plan/recover.js';
import { addressesOf, addressOf } from '../hosts.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const { known, options } = workspace;
    const from = addressOf(options.from ?? '', known);
    const dead = addressesOf(options.dead ?? [], known);
    const wrong = dead.find((address) => address === from || known.record.hosts.get(address)?.role !== 'master');
    if (wrong !== undefined) {
      const message = `${wrong} is ${wrong === from ? 'named as both the survivor and dead' : 'not a master'}.`;
      throw new OperatorError({
        code: 'bad-input',
        message,
        next: 'After --dead, name only the masters that are off.',
      });
    }
    const survey = await look(workspace, { only: [] });
    return propose(workspace, { survey, plan: planRecovery(survey, from, dead) });
  });
