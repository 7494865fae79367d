import { createInterface, type Interface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { wrapHanging } from './layout.js';
import type { Terminal } from './terminal.js';

let promptedMs = 0;

/** For how long the operator has waited for this process. At a prompt it was the other way round. */
export function timeWaited(): number {
  return Math.round(performance.now() - promptedMs);
}

/** Questions go to standard error, which keeps standard output for the plan and for JSON. Ctrl-C and Ctrl-D say no. */
export async function ask(terminal: Terminal, question: string): Promise<string> {
  return (await askUnlessCancelled(terminal, question)) ?? '';
}

/** Returns undefined on Ctrl-C or Ctrl-D, for a question where an empty answer means something else. */
export async function askUnlessCancelled(terminal: Terminal, question: string): Promise<string | undefined> {
  const wrapped = wrapHanging('', terminal.prepare(question), terminal.width - 4).split('\n');
  const last = wrapped.pop();
  process.stderr.write(['', ...wrapped, ''].join('\n'));
  return (await answerFrom(createInterface({ input: process.stdin, output: process.stderr }), `${last} `))?.trim();
}

/** What is typed is not shown. */
export async function askSecret(terminal: Terminal, question: string): Promise<string> {
  const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: discard, terminal: true });
  process.stderr.write(`${terminal.prepare(question)} `);
  const answer = await answerFrom(lines, '');
  process.stderr.write('\n');
  return answer ?? '';
}

async function answerFrom(lines: Interface, prompt: string): Promise<string | undefined> {
  const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  const asked = performance.now();
  try {
    return await Promise.race([lines.question(prompt).catch(() => undefined), closed]);
  } finally {
    promptedMs += performance.now() - asked;
    lines.close();
  }
}

export async function confirm(terminal: Terminal, question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(terminal, `${question} [y/N]`));
}
