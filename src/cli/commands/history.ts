import { defineCommand } from '../command.js';
import { integerFlag, stringFlag } from '../parse/flag.js';
import { clusterFlags } from '../parse/shared-flags.js';

export const historyCommand = defineCommand({
  usage: 'history',
  summary: 'show who ran what, and how each step ended',
  flags: {
    host: stringFlag('--host <host>', "only this host's steps, with their log"),
    last: integerFlag('--last <n>', 'the number of runs (default: 20)', 1_000_000),
    ...clusterFlags,
  },
  examples: ['history', 'history --host w2'],
  extraArgumentHint: 'A host is named with --host, and a cluster with -c.',
  async run(invocation) {
    const { runHistory } = await import('../handlers/history.js');
    return runHistory(invocation);
  },
});
