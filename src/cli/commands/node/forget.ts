import { forgetNode } from '../../../commands/repair.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = (invocation) =>
  changeCluster(invocation, (context) => forgetNode(context, invocation.args[0] ?? '', invocation.options.liftFence));
