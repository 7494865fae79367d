import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { type Definition, definitions, GROUPS } from '../definitions.js';
import { sealosDefinitions } from '../sealos-definitions.js';
import { outputFlags } from './flags.js';
import type { Options } from './options.js';
import { rewordUsageError } from './usage-error.js';

export function buildProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8')) as {
    version: string;
  };
  const program = new Command('muster')
    .description('Create, grow, shrink and repair kubeadm clusters over SSH.')
    .version(version)
    .configureOutput({ outputError: (text, write) => write(rewordUsageError(text)) })
    .showHelpAfterError('(add --help to see the usage)')
    .addHelpText('after', examplesText(['plan -f Clusterfile', 'apply -f Clusterfile', 'node remove m3 --force']));
  const all = [...definitions(), ...sealosDefinitions()];
  for (const definition of all) define(parentOf(definition, program, all), definition);
  for (const name of ['build', 'create', 'commit', 'merge', 'push', 'pull', 'save', 'load', 'tag', 'images', 'login']) {
    const command = program.command(name, { hidden: true }).allowUnknownOption().allowExcessArguments();
    command.action(() =>
      program.error(
        'error: muster runs cluster images, but does not build or manage them. Use sealos, buildah or skopeo for that.',
      ),
    );
  }
  return program;
}

function parentOf({ usage }: Definition, program: Command, all: readonly Definition[]): Command {
  const [group = ''] = usage.split(' ');
  const summary = GROUPS[group];
  if (summary === undefined) return program;
  const examples = all
    .filter((each) => each.usage.startsWith(`${group} `))
    .flatMap((each) => each.examples.slice(0, 1));
  const existing = program.commands.find((command) => command.name() === group);
  return existing ?? program.command(group).description(summary).addHelpText('after', examplesText(examples));
}

function define(parent: Command, { usage, summary, flags, examples, load, heading }: Definition): void {
  const command = parent.command(parent.parent ? usage.replace(/^\S+ /, '') : usage).description(summary);
  if (heading !== undefined) command.helpGroup(heading);
  for (const option of [...flags, ...outputFlags()]) command.addOption(option);
  command.addHelpText('after', examplesText(examples)).action(async () => {
    const [{ invoke }, { run }] = await Promise.all([import('../invocation.js'), load()]);
    const { Clusterfile, ...options } = command.opts<Options & { Clusterfile?: string }>();
    await invoke(
      run,
      usage.replace(/ [<[].*/, ''),
      command.args,
      Clusterfile === undefined ? options : { ...options, file: Clusterfile },
    );
  });
}

function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  muster ${example}`).join('\n')}`;
}
