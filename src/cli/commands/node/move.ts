import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag, mandatory, stringFlag } from '../../parse/flag.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const nodeMoveCommand = defineCommand({
  usage: 'node move <host>',
  summary: 'make the cluster follow a host whose address has changed',
  flags: {
    to: mandatory(stringFlag('--to <address>', 'the address that the host has now')),
    force: booleanFlag('--force', 'go ahead though a machine that cannot be identified answers at the old address'),
    ...changeFlags,
  },
  examples: ['node move w1 --to 192.0.2.121'],
  async run(invocation) {
    const { args, options } = invocation;
    const { moveNode } = await import('../../../commands/node-move.js');
    return changeCluster(invocation, (context) => moveNode(context, args[0], options.to, options.force));
  },
});
