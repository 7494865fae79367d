import { defineCommand } from '../command.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { mandatory, stringFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

export const supportCommand = defineCommand({
  usage: 'support',
  summary: 'save the status, the history, and the versions and logs of all hosts in one file',
  flags: { output: mandatory(stringFlag('-o, --output <path>', 'the file to write, a gzipped tar')), ...observeFlags },
  examples: ['support -o support.tgz'],
  extraArgumentHint: 'The file is named with -o.',
  async run(invocation) {
    const { saveSupport } = await import('../handlers/support.js');
    return withReadOnlyCluster(invocation, (context) => saveSupport(context, invocation));
  },
});
