import { join } from 'node:path';
import { shellQuote } from '../../../src/util/shell-quote.js';
import { MUSTER, Operator } from '../../../tools/lab/operator.js';
import { eventually } from './checks.js';

/** Runs muster in a real terminal, gives each answer when its question shows, and returns all that was on the screen. */
export async function inTerminal(operator: Operator, args: string[], answers: [question: RegExp, answer: string][]) {
  const options = { cwd: operator.folder, env: { ...operator.env, LANG: 'C.UTF-8' } };
  const tmux = (...words: string[]) =>
    operator.lab.run('tmux', ['-S', join(operator.folder, 'tmux'), ...words], options);
  const screen = async () => (await tmux('capture-pane', '-p', '-J', '-S', '-')).stdout.trimEnd();

  const command = `${[process.execPath, MUSTER, ...args].map(shellQuote).join(' ')}; echo "exit $?"; sleep 600`;
  await tmux('new-session', '-d', '-x', '100', '-y', '50', command);
  try {
    for (const [question, answer] of answers) {
      await eventually(screen).toMatch(question);
      await tmux('send-keys', '-l', `${answer}\r`);
    }
    await eventually(screen, 300).toMatch(/exit \d+$/);
    const seen = await screen();
    if (process.env.MUSTER_TEST_TRANSCRIPT) process.stderr.write(`\n$ muster ${args.join(' ')}\n${seen}\n`);
    return seen;
  } finally {
    await tmux('kill-server');
  }
}
