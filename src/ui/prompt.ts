import { createInterface } from 'node:readline/promises';
import { hang } from './layout.js';
import type { Terminal } from './terminal.js';

/** Questions go to standard error, which keeps standard output for the plan and for JSON. Ctrl-C and Ctrl-D say no. */
export async function ask(terminal: Terminal, question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  try {
    const wrapped = hang('', terminal.prepare(question), terminal.width - 4).split('\n');
    const last = wrapped.pop();
    process.stderr.write(['', ...wrapped, ''].join('\n'));
    return (await Promise.race([lines.question(`${last} `).catch(() => ''), closed])).trim();
  } finally {
    lines.close();
  }
}

export async function confirm(terminal: Terminal, question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(terminal, `${question} [y/N]`));
}
