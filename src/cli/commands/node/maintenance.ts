import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag } from '../../parse/flag.js';
import { changeFlags, evictionFlags } from '../../parse/shared-flags.js';

export const nodeMaintenanceCommand = defineCommand({
  usage: 'node maintenance <host...>',
  summary: 'drain hosts, and keep apply and watch away from them',
  flags: { end: booleanFlag('--end', 'return them to service'), ...changeFlags, ...evictionFlags },
  examples: ['node maintenance w2', 'node maintenance w2 --end'],
  async run(invocation) {
    const { args, options } = invocation;
    const { beginMaintenance, endMaintenance } = await import('../../../commands/upkeep.js');
    return changeCluster(invocation, (context) => (options.end ? endMaintenance : beginMaintenance)(context, args));
  },
});
