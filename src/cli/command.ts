import type { RunHeader } from '../model/event.js';
import type { Home } from '../state/folder.js';
import type { Terminal } from '../ui/terminal.js';
import type { Exit } from './exit.js';
import type { Flags, OptionsOf } from './parse/flag.js';

/** One run of one command. */
export interface Invocation<Options = object, Args = readonly string[]> {
  readonly args: Args;
  readonly options: Options;
  readonly terminal: Terminal;
  readonly home: Home;
  readonly header: RunHeader;
}

/** `node replace <host>` takes one argument, `exec <command...>` one or more, and `apply [plan]` perhaps one. */
type ArgsOf<Usage> = Usage extends `${string}<${infer Name}>${infer Rest}`
  ? Name extends `${string}...`
    ? readonly [string, ...string[]]
    : readonly [string, ...ArgsOf<Rest>]
  : readonly string[];

export interface CommandDefinition<Usage extends string = string, Set extends Flags = Flags> {
  /** Its name and its arguments, as commander reads them. */
  readonly usage: Usage;
  readonly summary: string;
  readonly flags: Set;
  readonly examples: readonly string[];
  /** Shown when it is given an argument that it does not take. */
  readonly extraArgumentHint?: string;
  /** Its arguments may hold a secret, so they are left out of the journal and the lock. */
  readonly unrecordedArgs?: true;
  /** Every definition is loaded for `--help` and for Tab, so this imports what it needs when it runs. */
  run(invocation: Invocation<OptionsOf<Set>, ArgsOf<Usage>>): Promise<Exit>;
}

/** Commands that share their first word, as `node remove` and `node replace` do. */
export interface CommandGroup {
  readonly name: string;
  readonly summary: string;
  readonly commands: readonly CommandDefinition[];
}

/** Gives `run` the types of its own arguments and options. */
export function defineCommand<Usage extends string, Set extends Flags>(
  definition: CommandDefinition<Usage, Set>,
): CommandDefinition {
  return definition;
}

/** `node replace`, of `node replace <host>`. */
export function commandName({ usage }: CommandDefinition): string {
  return usage.replace(/ [<[].*/, '');
}
