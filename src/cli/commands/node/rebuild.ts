import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags, drainFlags } from '../../parse/shared-flags.js';

export const nodeRebuildCommand = defineCommand({
  usage: 'node rebuild <host>',
  summary: 'drain a sick host, wipe it and join it again, with its name, labels and taints',
  flags: { ...changeFlags, ...drainFlags },
  examples: ['node rebuild m3'],
  async run(invocation) {
    const { rebuildNode } = await import('../../../commands/repair.js');
    return changeCluster(invocation, (context) => rebuildNode(context, invocation.args[0]));
  },
});
