import { replaceNode } from '../../../commands/node-replace.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = (invocation) =>
  changeCluster(invocation, (context) =>
    replaceNode(context, invocation.args[0] ?? '', invocation.options.with ?? '', invocation.options.force),
  );
