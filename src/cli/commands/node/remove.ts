import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags, drainFlags, forceFlag } from '../../parse/shared-flags.js';

export const nodeRemoveCommand = defineCommand({
  usage: 'node remove <host...>',
  summary: 'remove hosts from the cluster and from the Clusterfile',
  flags: { force: forceFlag, ...changeFlags, ...drainFlags },
  examples: ['node remove w2', 'node remove 192.0.2.13 --force'],
  run(invocation) {
    const { args, options } = invocation;
    return changeCluster(invocation, async (context) => {
      // Loaded while a dead host's connect timeout runs, and not before.
      const { removeNodes } = await import('../../../commands/node-remove.js');
      return removeNodes(context, args, options.force);
    });
  },
});
