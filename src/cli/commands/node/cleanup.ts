import { cleanUpNode } from '../../../commands/repair.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) =>
  changeCluster(invocation, (context) => cleanUpNode(context, invocation.args[0] ?? ''));
