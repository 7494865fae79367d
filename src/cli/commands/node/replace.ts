import { replaceNode } from '../../../commands/node-replace.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) =>
  changeCluster(invocation, (context) =>
    replaceNode(context, invocation.args[0] ?? '', invocation.options.with ?? '', invocation.options.force),
  );
