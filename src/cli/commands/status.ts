import { readStatus } from '../../commands/status.js';
import { renderStatus } from '../../ui/status.js';
import type { CommandHandler } from '../invocation.js';
import { clusterFromRecord } from '../open/find-cluster.js';
import { withOpenCluster } from '../open/open-cluster.js';

export const run: CommandHandler = async (invocation) =>
  withOpenCluster(invocation, await clusterFromRecord(invocation), { intent: 'look' }, async (context) => {
    context.terminal.show(await readStatus(context), renderStatus);
    return 'done';
  });
