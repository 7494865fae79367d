import { removeNodes } from '../../../commands/node-remove.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = (invocation) =>
  changeCluster(invocation, (context) => removeNodes(context, invocation.args, invocation.options.force));
