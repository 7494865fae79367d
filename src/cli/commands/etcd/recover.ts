import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { listFlag, mandatory, stringFlag } from '../../parse/flag.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const etcdRecoverCommand = defineCommand({
  usage: 'etcd recover',
  summary: 'rebuild etcd from one master, after the quorum is lost',
  flags: {
    from: mandatory(stringFlag('--from <host>', 'the surviving master')),
    dead: mandatory(listFlag('--dead <host...>', 'the masters that are off for good')),
    ...changeFlags,
  },
  examples: ['etcd recover --from m1 --dead m2 m3'],
  async run(invocation) {
    const { from, dead } = invocation.options;
    const { recoverQuorum } = await import('../../../commands/etcd.js');
    return changeCluster(invocation, (context) => recoverQuorum(context, from, dead));
  },
});
