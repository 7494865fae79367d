import { hostname, userInfo } from 'node:os';
import type { RunHeader } from '../model/event.js';
import { problemOf, Refusal } from '../model/problem.js';
import { type Home, homeFrom } from '../state/folder.js';
import { Terminal } from '../ui/terminal.js';
import { type Exit, EXIT } from './exit.js';
import type { Options } from './parse/options.js';

/** One run of one command. */
export interface Invocation {
  readonly args: readonly string[];
  readonly options: Options;
  readonly terminal: Terminal;
  readonly home: Home;
  readonly header: RunHeader;
}

export type CommandHandler = (invocation: Invocation) => Promise<Exit>;

const UNRECORDED: readonly string[] = [
  'passwd',
  'pkPasswd',
  'set',
  'env',
  'cmd',
  'debug',
  'json',
  'verbose',
] satisfies (keyof Options | 'debug')[];

export async function invoke(
  action: CommandHandler,
  name: string,
  args: readonly string[],
  options: Options,
): Promise<void> {
  // Any user of this machine can read our arguments, and -p puts a password among them.
  process.title = `muster ${name}`;
  const terminal = new Terminal(options.json ?? false, options.verbose ?? false);
  try {
    const header = {
      who: `${userName()}@${hostname()}`,
      command: [name, ...(name === 'exec' ? [] : args), ...describeFlags(options)].join(' '),
    };
    process.exitCode = EXIT[await action({ args, options, terminal, home: homeFrom(process.env), header })];
  } catch (error) {
    terminal.fail(problemOf(error));
    if (options.verbose && problemOf(error).code === 'unexpected') console.error(error);
    process.exitCode = error instanceof Refusal ? EXIT.blocked : EXIT.failed;
  }
}

/** From what was parsed and not from what was typed, so that no spelling of a secret reaches the journal. */
function describeFlags(options: Options): string[] {
  return Object.entries(options).flatMap(([key, value]: [string, unknown]) => {
    const spelling = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (UNRECORDED.includes(key) || (key === 'waitForReplacements' && value === true)) return [];
    if (typeof value === 'boolean') return `--${value ? '' : 'no-'}${spelling}`;
    const isDuration = /timeout|interval|warn/.test(spelling);
    return `--${spelling} ${isDuration ? `${Number(value) / 1000}s` : String(value)}`;
  });
}

function userName(): string {
  try {
    return process.env.SUDO_USER ?? userInfo().username;
  } catch {
    // A container may run under an ID that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
