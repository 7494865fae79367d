import { hostname, userInfo } from 'node:os';
import { problemOf, Refusal } from '../model/problem.js';
import { homeFrom } from '../state/folder.js';
import { Terminal } from '../ui/terminal.js';
import { type CommandDefinition, commandName } from './command.js';
import { EXIT } from './exit.js';
import type { OptionsOf } from './parse/flag.js';
import type { outputFlags } from './parse/shared-flags.js';

/** A command line, parsed. */
export interface ParsedCommand {
  readonly args: readonly string[];
  readonly options: OptionsOf<typeof outputFlags>;
  /** The flags that may go in the journal, as they would be typed. */
  readonly recordedFlags: readonly string[];
}

/** Runs a command, prints its error if it has one, and sets the exit code. */
export async function invoke(
  definition: CommandDefinition,
  { args, options, recordedFlags }: ParsedCommand,
): Promise<void> {
  const name = commandName(definition);
  // Any user of this machine can read our arguments, and -p puts a password among them.
  process.title = `muster ${name}`;
  const terminal = new Terminal(options.json ?? false, options.verbose ?? false);
  try {
    const header = {
      who: `${userName()}@${hostname()}`,
      command: [name, ...(definition.unrecordedArgs ? [] : args), ...recordedFlags].join(' '),
    };
    process.exitCode = EXIT[await definition.run({ args, options, terminal, home: homeFrom(process.env), header })];
  } catch (error) {
    terminal.fail(problemOf(error));
    if (options.verbose && problemOf(error).code === 'unexpected') console.error(error);
    process.exitCode = error instanceof Refusal ? EXIT.blocked : EXIT.failed;
  }
}

function userName(): string {
  try {
    return process.env.SUDO_USER ?? userInfo().username;
  } catch {
    // A container may run under an ID that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
