import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags, drainFlags, forceFlag } from '../../parse/shared-flags.js';

export const nodeRemoveCommand = defineCommand({
  usage: 'node remove <host...>',
  summary: 'remove hosts from the cluster and from the Clusterfile',
  flags: { force: forceFlag, ...changeFlags, ...drainFlags },
  examples: ['node remove w2', 'node remove 192.0.2.13 --force'],
  async run(invocation) {
    const { args, options } = invocation;
    const { removeNodes } = await import('../../../commands/node-remove.js');
    return changeCluster(invocation, (context) => removeNodes(context, args, options.force));
  },
});
