import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';

const RUN = `
  import { Progress } from './dist/ui/progress.js';
  import { Terminal } from './dist/ui/terminal.js';
  const progress = await Progress.open(new Terminal(false, false));
  const step = { id: 1, kind: 'join', host: 'w1', name: 'w1' };
  progress.show({ event: 'step-started', ...step });
  progress.show({ event: 'warning', text: 'This is longer than thirty columns, and is one line.' });
  progress.show({ event: 'step-finished', ...step, outcome: 'done', durationMs: 1000 });
  progress.close();
`;

// Such as that of "ssh -tt" or "docker run -t" in a script.
it.runIf(process.platform === 'linux')('shows a run on a terminal that has no size', async () => {
  const { stdout } = await execa('script', ['-qec', 'stty cols 0; node --input-type=module -e "$RUN"', '/dev/null'], {
    cwd: join(import.meta.dirname, '../..'),
    env: { PATH: process.env.PATH, RUN, TERM: 'xterm', NO_COLOR: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout: 20_000,
    maxBuffer: 100_000,
  });
  expect(stdout.split('\r\n')).toEqual([
    '→ 1 join w1',
    '! This is longer than thirty columns, and is one line.',
    expect.stringContaining('✓ 1 join w1  1s'),
  ]);
});
