import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { mandatory, stringFlag } from '../../parse/flag.js';
import { changeFlags, drainFlags, forceFlag } from '../../parse/shared-flags.js';

export const nodeReplaceCommand = defineCommand({
  usage: 'node replace <host>',
  summary: 'replace a live or a dead host with another machine',
  flags: {
    with: mandatory(stringFlag('--with <address>', 'the new host')),
    force: forceFlag,
    ...changeFlags,
    ...drainFlags,
  },
  examples: ['node replace m3 --with 192.0.2.14 --force'],
  run(invocation) {
    const { args, options } = invocation;
    return changeCluster(invocation, async (context) => {
      // Loaded while a dead host's connect timeout runs, and not before.
      const { replaceNode } = await import('../../../commands/node-replace.js');
      return replaceNode(context, args[0], options.with, options.force);
    });
  },
});
