import { abortRemovals } from '../../commands/repair.js';
import type { CommandHandler } from '../invocation.js';
import { changeCluster } from '../open/open-cluster.js';

export const run: CommandHandler = (invocation) => changeCluster(invocation, abortRemovals);
