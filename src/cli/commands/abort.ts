import { defineCommand } from '../command.js';
import { changeCluster } from '../open/with-cluster.js';
import { changeFlags } from '../parse/shared-flags.js';

export const abortCommand = defineCommand({
  usage: 'abort',
  summary: 'undo removals that have not passed their point of no return, and call off unfinished reboots',
  flags: changeFlags,
  examples: ['abort'],
  async run(invocation) {
    const { abortRemovals } = await import('../../commands/repair.js');
    return changeCluster(invocation, abortRemovals);
  },
});
