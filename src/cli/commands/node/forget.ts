import { forgetNode } from '../../../commands/repair.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) =>
  changeCluster(invocation, (context) => forgetNode(context, invocation.args[0] ?? '', invocation.options.liftFence));
