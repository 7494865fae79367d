import { defineCommand } from '../command.js';
import { changeCluster } from '../open/with-cluster.js';
import { booleanFlag } from '../parse/flag.js';
import { changeFlags } from '../parse/shared-flags.js';

export const resetCommand = defineCommand({
  usage: 'reset',
  summary: 'take the whole cluster down, and wipe every host',
  flags: { force: booleanFlag('--force', 'the same as --yes'), ...changeFlags },
  examples: ['reset -c staging'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run({ options, ...invocation }) {
    const { resetCluster } = await import('../../commands/repair.js');
    // As in sealos, --force here only skips the prompt.
    return changeCluster({ ...invocation, options: { ...options, yes: options.yes ?? options.force } }, resetCluster);
  },
});
