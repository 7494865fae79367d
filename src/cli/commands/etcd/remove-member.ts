import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const etcdRemoveMemberCommand = defineCommand({
  usage: 'etcd remove-member <id>',
  summary: 'remove an etcd member that has no Node',
  flags: changeFlags,
  examples: ['etcd remove-member 387fd5a774f648be'],
  async run(invocation) {
    const { removeEtcdMember } = await import('../../../commands/etcd.js');
    return changeCluster(invocation, (context) => removeEtcdMember(context, invocation.args[0]));
  },
});
