import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag } from '../../parse/flag.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const nodeForgetCommand = defineCommand({
  usage: 'node forget <host>',
  summary: 'delete the record and the credentials of a host that is gone for good',
  flags: { liftFence: booleanFlag('--lift-fence', 'let a host of that name join again'), ...changeFlags },
  examples: ['node forget m3 --lift-fence'],
  async run(invocation) {
    const { args, options } = invocation;
    const { forgetNode } = await import('../../../commands/repair.js');
    return changeCluster(invocation, (context) => forgetNode(context, args[0], options.liftFence));
  },
});
