import type { CommandContext } from '../../commands/context.js';
import { LOG_NAMES } from '../../model/health.js';
import { defineCommand } from '../command.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { choiceFlag, integerFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

const DEFAULT_LINES = 200;

export const logsCommand = defineCommand({
  usage: 'logs <host>',
  summary: "show the log of a host's kubelet, runtime or static pod, over SSH alone",
  flags: {
    part: choiceFlag('--part <name>', 'whose log (default: kubelet)', LOG_NAMES),
    lines: integerFlag('-n, --lines <n>', `how many of its last lines (default: ${DEFAULT_LINES})`, 100_000),
    ...observeFlags,
  },
  examples: ['logs w2', 'logs m1 --part etcd -n 50'],
  extraArgumentHint: 'A part is named with --part.',
  async run(invocation) {
    const { args, options, terminal } = invocation;
    const { part = 'kubelet', lines = DEFAULT_LINES } = options;
    const { readLog } = await import('../../commands/logs.js');
    const show = async (context: CommandContext): Promise<'done'> => {
      const log = await readLog(context, args[0], part, lines);
      if (log.text === '') terminal.warn(`${args[0]} has no log of ${part}.`);
      terminal.show(log, ({ text }) => text.trimEnd());
      return 'done';
    };
    return withReadOnlyCluster(invocation, show);
  },
});
