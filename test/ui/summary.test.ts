import { expect, it } from 'vitest';
import { renderSummary } from '../../src/ui/summary.js';
import { PLAIN } from '../../src/ui/terminal.js';

function summarise(outcome, ...codes) {
  const failures = codes.map((code, index) => ({
    ...({ id: index + 1, kind: 'join', host: '', name: `w${index + 1}` } as const),
    problem: { code, message: '', next: '' },
  }));
  return renderSummary({ outcome, waitedMs: 3000, blocked: [], failures }, PLAIN, Infinity).trim();
}

it('names the step that failed', () => {
  expect(summarise('failed', 'disconnected')).toBe(
    'Failed after 3s, at step 1 join w1. Once the cause is fixed, the same command finishes the job.',
  );
});

it.each([
  ['failed', ['rolled-back'], false],
  ['failed', ['unexpected'], false],
  ['failed', ['unreachable', 'join-failed'], false],
  ['failed', ['unreachable', 'cleanup-failed'], true],
  ['interrupted', [], true],
  ['interrupted', ['rolled-back'], false],
])('%s with %j: advises the same command: %s', (outcome, codes, advises) => {
  expect(summarise(outcome, ...codes).includes('same command')).toBe(advises);
});
