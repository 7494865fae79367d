import { recoverQuorum } from '../../../commands/etcd.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = (invocation) =>
  changeCluster(invocation, (context) =>
    recoverQuorum(context, invocation.options.from ?? '', invocation.options.dead ?? []),
  );
