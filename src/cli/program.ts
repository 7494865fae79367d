import { readFileSync } from 'node:fs';
import { Command, type Option } from 'commander';
import type { Action } from './invocation.js';
import {
  clusterFlags,
  commaList,
  consentFlags,
  detailedExitcodeFlag,
  drainFlags,
  duration,
  fileFlags,
  flag,
  outputFlags,
  rosterFlags,
  sshFlags,
  wholeNumber,
} from './options.js';

interface Definition {
  readonly usage: string;
  readonly summary: string;
  readonly flags: readonly Option[];
  readonly examples: readonly string[];
  /** Loaded only when it runs, which keeps `--help` quick. */
  readonly load: () => Promise<{ run: Action }>;
}

const GROUPS: Readonly<Record<string, string>> = {
  node: 'remove, replace, clean up or forget hosts',
  etcd: "mend the cluster's etcd",
};

const looking = (): Option[] => [...clusterFlags(), ...sshFlags()];
const changing = (): Option[] => [...consentFlags(), ...looking()];
const force = (): Option => flag('--force', 'if the host cannot be wiped, remove it anyway, and fence it');

const definitions = (): Definition[] => [
  {
    usage: 'validate',
    summary: 'check a Clusterfile, and contact nothing',
    flags: fileFlags(),
    examples: ['validate -f Clusterfile'],
    load: () => import('./commands/validate.js'),
  },
  {
    usage: 'plan',
    summary: 'show what apply would do, and change no host',
    flags: [
      ...fileFlags(),
      flag('--offline', 'compare the file with the record, and contact nothing'),
      flag('--out <path>', 'save the plan, for apply to run just that').conflicts('offline'),
      detailedExitcodeFlag(),
      ...rosterFlags(),
      ...drainFlags(),
      ...sshFlags(),
    ],
    examples: ['plan', 'plan --offline -f prod.yaml --json'],
    load: () => import('./commands/plan.js'),
  },
  {
    usage: 'apply [plan]',
    summary: 'make the cluster match the Clusterfile, or run a saved plan',
    flags: [...fileFlags(), ...consentFlags(), ...rosterFlags(), ...drainFlags(), ...sshFlags()],
    examples: ['apply', 'apply saved.plan --yes', 'apply -f prod.yaml --force-remove 192.0.2.13 --yes'],
    load: () => import('./commands/apply.js'),
  },
  {
    usage: 'status',
    summary: 'hold the record against the hosts, the Nodes and etcd',
    flags: looking(),
    examples: ['status', 'status -c prod --json'],
    load: () => import('./commands/status.js'),
  },
  {
    usage: 'node remove <host...>',
    summary: 'take hosts out of the cluster and out of the Clusterfile',
    flags: [force(), ...changing(), ...drainFlags()],
    examples: ['node remove w2', 'node remove 192.0.2.13 --force'],
    load: () => import('./commands/node-remove.js'),
  },
  {
    usage: 'node replace <host>',
    summary: 'put another machine in the place of a live or a dead host',
    flags: [flag('--with <address>', 'the new host').makeOptionMandatory(), force(), ...changing(), ...drainFlags()],
    examples: ['node replace m3 --with 192.0.2.14 --force'],
    load: () => import('./commands/node-replace.js'),
  },
  {
    usage: 'node cleanup <host>',
    summary: 'wipe a host that was removed by force, and lift its fence',
    flags: changing(),
    examples: ['node cleanup m3'],
    load: () => import('./commands/node-cleanup.js'),
  },
  {
    usage: 'node forget <host>',
    summary: 'drop the record and the credentials of a host that is gone for good',
    flags: [flag('--lift-fence', 'let a host of that name join again'), ...changing()],
    examples: ['node forget m3 --lift-fence'],
    load: () => import('./commands/node-forget.js'),
  },
  {
    usage: 'abort',
    summary: 'undo removals that have not passed their point of no return',
    flags: changing(),
    examples: ['abort'],
    load: () => import('./commands/abort.js'),
  },
  {
    usage: 'etcd remove-member <id>',
    summary: 'take an orphan out of etcd',
    flags: changing(),
    examples: ['etcd remove-member 387fd5a774f648be'],
    load: () => import('./commands/etcd-remove-member.js'),
  },
  {
    usage: 'etcd recover',
    summary: 'rebuild etcd from one master, after the quorum is lost',
    flags: [
      flag('--from <host>', 'the surviving master').makeOptionMandatory(),
      flag('--dead <host...>', 'the masters that are off for good', commaList).makeOptionMandatory(),
      ...changing(),
    ],
    examples: ['etcd recover --from m1 --dead m2 m3'],
    load: () => import('./commands/etcd-recover.js'),
  },
  {
    usage: 'watch',
    summary: 'carry out the pod deletion policy and failover, until stopped',
    flags: [
      flag('--once', 'look and act once'),
      flag('--interval <duration>', 'the pause between looks (default: 5s)', duration),
      ...looking(),
    ],
    examples: ['watch --json', 'watch --once'],
    load: () => import('./commands/watch.js'),
  },
  {
    usage: 'kubeconfig',
    summary: "print an administrator's kubeconfig that works from this machine",
    flags: [flag('-o, --output <path>', 'write it to this file, with mode 0600'), ...looking()],
    examples: ['kubeconfig -o ~/.kube/prod'],
    load: () => import('./commands/kubeconfig.js'),
  },
  {
    usage: 'history',
    summary: 'show who ran what, and how each step ended',
    flags: [
      flag('--host <host>', "only this host's steps, with their log"),
      flag('--last <n>', 'the number of runs (default: 20)', wholeNumber(1_000_000)),
      ...clusterFlags(),
    ],
    examples: ['history', 'history --host w2'],
    load: () => import('./commands/history.js'),
  },
  {
    usage: 'reset',
    summary: 'take the whole cluster down, and wipe every host',
    flags: [flag('--force', 'the same as --yes'), ...changing()],
    examples: ['reset -c staging'],
    load: () => import('./commands/reset.js'),
  },
  {
    usage: 'completion <shell>',
    summary: 'print the completion script for bash, zsh or fish',
    flags: [],
    examples: ['completion bash > /etc/bash_completion.d/muster', 'completion fish | source'],
    load: () => import('./commands/completion.js'),
  },
];

export function buildProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
    version: string;
  };
  const program = new Command('muster')
    .description('Create, grow, shrink and repair kubeadm clusters over SSH.')
    .version(version)
    .showHelpAfterError('(add --help to see the usage)')
    .addHelpText('after', examplesText(['plan -f Clusterfile', 'apply -f Clusterfile', 'node remove m3 --force']));
  const all = definitions();
  for (const definition of all) define(parentOf(definition, program, all), definition);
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

function define(parent: Command, { usage, summary, flags, examples, load }: Definition): void {
  const command = parent.command(parent.parent ? usage.replace(/^\S+ /, '') : usage).description(summary);
  for (const option of [...flags, ...outputFlags()]) command.addOption(option);
  command.addHelpText('after', examplesText(examples)).action(async () => {
    const [{ invoke }, { run }] = await Promise.all([import('./invocation.js'), load()]);
    await invoke(run, usage.replace(/ [<[].*/, ''), command.args, command.opts());
  });
}

function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  muster ${example}`).join('\n')}`;
}
