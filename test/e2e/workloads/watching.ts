import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually } from '../support/checks.js';

/** Runs `muster watch --json` until `stop`, or else until the end of the test. */
export function startWatch(operator: Operator, interval = '1s') {
  const running = operator.muster('watch', '--json', '--interval', interval, '--connect-timeout', '2s');
  onTestFinished(() => void running.kill('SIGKILL'));
  const lines: string[] = [];
  createInterface({ input: running.stdout }).on('line', (line) => {
    if (process.env.MUSTER_TEST_TRANSCRIPT) process.stderr.write(`watch | ${line}\n`);
    lines.push(line);
  });
  const events = () => lines.map((line) => JSON.parse(line));

  return {
    running,
    events,
    expectEvent: (event: object) =>
      eventually(async () => events(), 150).toContainEqual(expect.objectContaining(event)),
    async stop() {
      running.kill('SIGTERM');
      const { exitCode, stderr } = await running;
      expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
      expect(events().at(-1)).toMatchObject({ text: 'Stopped.' });
      for (const event of events()) expect(event).toMatchObject({ at: expect.any(String), event: expect.any(String) });
    },
  };
}

export const note = (text: RegExp) => ({ event: 'note', text: expect.stringMatching(text) });

export const finished = (kind: string, name: string, outcome = 'done') => ({
  event: 'step-finished',
  kind,
  name,
  outcome,
});

export async function failedHosts(operator: Operator) {
  return (await operator.json('status')).failures.map(({ host }) => host).sort();
}
