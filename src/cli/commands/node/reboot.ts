import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag, durationFlag, integerFlag, stringFlag, unrecorded } from '../../parse/flag.js';
import { changeFlags, evictionFlags } from '../../parse/shared-flags.js';

const DAY_MS = 86_400_000;

export const nodeRebootCommand = defineCommand({
  usage: 'node reboot [host...]',
  summary: 'drain and reboot hosts: masters one at a time, then workers in batches',
  flags: {
    all: booleanFlag('--all', 'every host that is not in maintenance'),
    run: unrecorded(stringFlag('--run <command>', 'run this as root on each host, after its drain')),
    runTimeout: durationFlag('--run-timeout <duration>', 'how long the command may take (default: 30m)', DAY_MS),
    ifRequired: booleanFlag('--if-required', 'reboot only hosts whose distribution asks for it, after any --run'),
    bootTimeout: durationFlag('--boot-timeout <duration>', 'how long a host may take to boot (default: 15m)'),
    maxUnavailable: integerFlag(
      '--max-unavailable <n>',
      'how many workers go together (default: upgrade.maxUnavailable, or 1)',
      10_000,
    ),
    ...changeFlags,
    ...evictionFlags,
  },
  examples: ['node reboot w1 w2', "node reboot --all --run 'apt-get -y upgrade' --if-required"],
  async run(invocation) {
    const { args, options } = invocation;
    const { OperatorError } = await import('../../../model/problem.js');
    const refuse = (message: string, next: string): never => {
      throw new OperatorError({ code: 'bad-input', message, next });
    };
    if (options.all && args.length > 0)
      refuse(`Both --all and the host ${args[0]} are given.`, 'Give one of them. A command for --run needs quotes.');
    if (!options.all && args.length === 0) refuse('No host is named.', 'Name the hosts to reboot, or add --all.');
    if (options.run?.trim() === '') refuse('The command of --run is empty.', 'Give one, or leave the flag out.');
    const { rebootNodes } = await import('../../../commands/upkeep.js');
    return changeCluster(invocation, (context) => rebootNodes(context, args, options));
  },
});
