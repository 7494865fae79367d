import { removeEtcdMember } from '../../../commands/etcd.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) =>
  changeCluster(invocation, (context) => removeEtcdMember(context, invocation.args[0] ?? ''));
