import { Command, type ErrorOptions, Option } from 'commander';
import type { CommandDefinition, CommandGroup } from '../command.js';
import { COMMANDS, SEALOS_COMMANDS } from '../commands/index.js';
import type { ParsedCommand } from '../invoke.js';
import { ownVersion } from '../own-version.js';
import type { Flag, Flags } from './flag.js';
import { outputFlags } from './shared-flags.js';

/** The commands with which sealos builds and manages images. */
const IMAGE_COMMANDS = ['build', 'create', 'commit', 'merge', 'push', 'pull', 'save', 'tag', 'images', 'login'];

declare module 'commander' {
  interface Command {
    /** Reports a flag that the command does not have. Commander's own types leave it out. */
    unknownOption(typed: string): void;
  }
}

class MusterCommand extends Command {
  extraArgumentHint?: string;

  override createCommand(name?: string): MusterCommand {
    return new MusterCommand(name);
  }

  /** The value of a mistyped flag may be a password, so only its name is reported. */
  override unknownOption(typed: string): void {
    super.unknownOption(typed.startsWith('--') ? typed.replace(/=.*/s, '') : typed.slice(0, 2));
  }

  override error(message: string, options?: ErrorOptions): never {
    const hint = options?.code === 'commander.excessArguments' ? this.extraArgumentHint : undefined;
    return super.error(hint === undefined ? message : `${message}\n${hint}`, options);
  }
}

export function buildProgram(): Command {
  const program = new MusterCommand('muster')
    .description('Create, grow, shrink and repair kubeadm clusters over SSH.')
    .version(ownVersion())
    .showHelpAfterError('(add --help to see the usage)')
    .addHelpText('after', formatExamples(['plan -f Clusterfile', 'apply -f Clusterfile', 'node remove m3 --force']));
  for (const entry of COMMANDS) {
    if ('commands' in entry) registerGroup(program, entry);
    else registerCommand(program, entry);
  }
  for (const definition of SEALOS_COMMANDS) registerCommand(program, definition).helpGroup('As in sealos:');
  for (const name of IMAGE_COMMANDS) {
    const command = program.command(name, { hidden: true }).allowUnknownOption().allowExcessArguments();
    command.action(() =>
      program.error(
        'error: muster runs cluster images, but does not build or manage them. Use sealos, buildah or skopeo for that.',
      ),
    );
  }
  return program;
}

function registerGroup(program: MusterCommand, { name, summary, commands }: CommandGroup): void {
  const examples = commands.flatMap((definition) => definition.examples.slice(0, 1));
  const group = program.command(name).description(summary).addHelpText('after', formatExamples(examples));
  for (const definition of commands) registerCommand(group, definition, definition.usage.slice(name.length + 1));
}

function registerCommand(parent: MusterCommand, definition: CommandDefinition, usage = definition.usage): Command {
  const command = parent.command(usage).description(definition.summary);
  const flags: Flags = { ...definition.flags, ...outputFlags };
  command.extraArgumentHint = definition.extraArgumentHint;
  for (const [key, flag] of Object.entries(flags)) registerFlag(command, key, flag);
  return command.addHelpText('after', formatExamples(definition.examples)).action(async () => {
    const { invoke } = await import('../invoke.js');
    await invoke(definition, readParsed(command, flags));
  });
}

function registerFlag(command: Command, key: string, flag: Flag<unknown>): void {
  const option = new Option(flag.spelling, flag.help).hideHelp(flag.help === undefined);
  if (option.attributeName() !== key) throw new Error(`The key of ${flag.spelling} must be ${option.attributeName()}.`);
  if (flag.parse) option.argParser(flag.parse);
  if (flag.choices) option.choices(flag.choices);
  if (flag.conflicts) option.conflicts(flag.conflicts);
  if (flag.heading) option.helpGroup(flag.heading);
  command.addOption(option.makeOptionMandatory(flag.mandatory ?? false));
  if (flag.alias === undefined) return;
  const alias = new Option(flag.alias).hideHelp();
  command
    .addOption(alias)
    .on(`option:${alias.name()}`, (value: string | undefined) =>
      command.setOptionValueWithSource(key, value ?? true, 'cli'),
    );
}

/** The journal gets what was parsed and not what was typed, so that no spelling of a secret reaches it. */
function readParsed(command: Command, flags: Flags): ParsedCommand {
  const values = Object.entries<unknown>(command.opts()).filter(([key]) => key in flags);
  const recordedFlags = values.flatMap(([key, value]) => {
    const flag = flags[key];
    if (!flag || flag.unrecorded || command.getOptionValueSource(key) !== 'cli') return [];
    const { long } = new Option(flag.spelling);
    return typeof value === 'boolean' ? `${long}` : `${long} ${(flag.format ?? String)(value)}`;
  });
  return { args: command.args, options: Object.fromEntries(values), recordedFlags };
}

function formatExamples(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  muster ${example}`).join('\n')}`;
}
