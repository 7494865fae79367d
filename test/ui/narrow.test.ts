import { expect, it } from 'vitest';
import { advice, muster } from '../../src/model/advice.js';
import { renderPlan } from '../../src/ui/plan.js';
import { PLAIN } from '../../src/ui/terminal.js';

it('wraps a plan to a narrow terminal, but never a command that is to be pasted', () => {
  const command = 'muster node remove 192.0.2.13 --force';
  const reason = 'worker, no longer in the Clusterfile, and with a long story to tell';
  const plan = {
    cluster: 'prod',
    summary: '1 master',
    steps: [
      {
        id: 1,
        kind: 'ssh-cleanup',
        host: '192.0.2.22',
        name: 'w2',
        reason,
        detail: 'as root, with the recorded password',
        after: [],
      },
    ],
    blocked: [
      {
        host: '192.0.2.13',
        code: 'unreachable',
        message: 'm3 cannot be drained and wiped, since it does not answer.',
        next: advice`If it is off for good, run: ${muster('node remove', '192.0.2.13', '--force')}`,
      },
    ],
    warnings: ['Two masters are an even number: the death of either stops the cluster.'],
  } as const;
  const lines = renderPlan(plan, PLAIN, 40).split('\n');
  expect(lines.filter((line) => line.length > 40).map((line) => line.trim())).toEqual([command]);
  expect(lines.join(' ').replace(/\s+/g, ' ')).toContain(reason);
});
