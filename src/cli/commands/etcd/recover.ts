import { recoverQuorum } from '../../../commands/etcd.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) =>
  changeCluster(invocation, (context) =>
    recoverQuorum(context, invocation.options.from ?? '', invocation.options.dead ?? []),
  );
