import { OperatorError } from '../../model/problem.js';
import { list } from '../../model/words.js';
import { planMemberRemoval } from '../../plan/remove-member.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'change' }, async (workspace) => {
    const [typed = ''] = invocation.args;
    const survey = await look(workspace, { only: [] });
    const members = survey.live.etcd?.members ?? [];
    // etcdctl prints an ID in hex, and its JSON in decimal.
    const named = members.filter(({ id }) =>
      [id, BigInt(`0x${id}`).toString()].includes(typed.toLowerCase().replace(/^(0x)?0*/, '')),
    );
    const plan = planMemberRemoval(survey, named);
    if (named.length === 0 && plan.blocked.length === 0) {
      const known = members.map(({ id, name }) => `${id} (${name || 'no name'})`);
      const next = known.length > 0 ? `Its members are ${list(known, 9)}.` : 'This cluster has no etcd of its own.';
      throw new OperatorError({ code: 'unknown-member', message: `etcd has no member ${typed}.`, next });
    }
    return propose(workspace, { survey, plan });
  });
