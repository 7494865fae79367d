import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Progress } from '../../src/ui/progress.js';
import { PLAIN, Terminal } from '../../src/ui/terminal.js';

const step = { id: 1, kind: 'join', host: '192.0.2.21', name: 'w1' } as const;

beforeEach(() => void vi.useFakeTimers({ now: Date.parse('2030-01-01T00:00:00Z') }));
afterEach(() => void vi.useRealTimers());

/** A started step, shown as in a log. */
async function startStep() {
  const lines: string[] = [];
  const terminal = new Terminal(false, false);
  terminal.show = (value, render) => void lines.push(render(value, PLAIN, Infinity));
  const progress = await Progress.open(terminal, false);
  progress.show({ event: 'step-started', ...step });
  return {
    lines,
    report: (text: string, deadline?: string) => progress.show({ event: 'progress', ...step, text, deadline }),
    finish: (outcome) => progress.show({ event: 'step-finished', ...step, outcome, durationMs: 1000 }),
  };
}

it('prints the latest progress that it held back, once the step has stalled', async () => {
  const { lines, report } = await startStep();
  report('writing its files');
  report('kubeadm join');
  expect(lines).toEqual(['→ 1 join w1']);
  vi.advanceTimersByTime(60_000);
  expect(lines).toEqual(['→ 1 join w1', '  1 join w1: kubeadm join']);
});

it.each([
  ['failed', ['  1 join w1: kubeadm join', '✗ 1 join w1  failed after 1s']],
  ['done', ['✓ 1 join w1  1s']],
])('prints held progress only before a failure: %s', async (outcome, expected) => {
  const { lines, report, finish } = await startStep();
  report('kubeadm join');
  finish(outcome);
  vi.advanceTimersByTime(60_000);
  expect(lines.slice(1)).toEqual(expected);
});

it('says how long a wait may still take, at the time that it is printed', async () => {
  const { lines, report } = await startStep();
  report('waiting for its Node', '2030-01-01T00:01:00Z');
  vi.advanceTimersByTime(5000);
  expect(lines.at(-1)).toBe('  1 join w1: waiting for its Node (gives up in 55s)');
});
