import type { Command } from 'commander';
import { expect } from 'vitest';
import { buildProgram } from '../../src/cli/parse/program.js';

/** The real program parses each `muster …` in the script, and runs none. */
export function checkCommandLines(script: string): void {
  const lines = [...script.replaceAll('\\\n', ' ').matchAll(/\bmuster ([^\n|&;>]+)/g)];
  expect(lines).not.toEqual([]);
  for (const [, args = ''] of lines) withoutActions(buildProgram()).parse(args.trim().split(/\s+/), { from: 'user' });
}

function withoutActions(command: Command): Command {
  command.exitOverride().configureOutput({ writeErr: () => {} });
  if (command.commands.length === 0) return command.action(() => {});
  command.commands.forEach(withoutActions);
  return command;
}
