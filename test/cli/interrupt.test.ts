import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';

const RUN = `
  import { once } from 'node:events';
  import { onInterrupt } from './dist/cli/interact/interrupt.js';
  onInterrupt(() => console.log('stop'), () => console.log('at once'));
  const alive = setInterval(() => {}, 1000);
  for (const signal of process.argv.slice(1)) await Promise.all([once(process, signal), process.kill(process.pid, signal)]);
  clearInterval(alive);
`;

it.each([
  [['SIGHUP', 'SIGHUP'], ['stop']],
  [['SIGINT', 'SIGHUP'], ['stop']],
  [
    ['SIGHUP', 'SIGTERM'],
    ['stop', 'at once'],
  ],
  [
    ['SIGINT', 'SIGINT'],
    ['stop', 'at once'],
  ],
])('answers %j with %j', async (signals, expected) => {
  const cwd = join(import.meta.dirname, '../..');
  const { stdout } = await execa('node', ['--input-type=module', '-e', RUN, ...signals], { cwd });
  expect(stdout.split('\n')).toEqual(expected);
});
