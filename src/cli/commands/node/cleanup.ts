import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const nodeCleanupCommand = defineCommand({
  usage: 'node cleanup <host>',
  summary: 'wipe a host that was removed by force, and lift its fence',
  flags: changeFlags,
  examples: ['node cleanup m3'],
  async run(invocation) {
    const { cleanUpNode } = await import('../../../commands/repair.js');
    return changeCluster(invocation, (context) => cleanUpNode(context, invocation.args[0]));
  },
});
