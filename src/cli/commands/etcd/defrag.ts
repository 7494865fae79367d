import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const etcdDefragCommand = defineCommand({
  usage: 'etcd defrag',
  summary: "give etcd's free space back, one member at a time, and clear the alarm NOSPACE",
  flags: changeFlags,
  examples: ['etcd defrag'],
  async run(invocation) {
    const { defragmentEtcd } = await import('../../../commands/etcd.js');
    return changeCluster(invocation, defragmentEtcd);
  },
});
