import { defineCommand } from '../command.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { observeFlags } from '../parse/shared-flags.js';

export const statusCommand = defineCommand({
  usage: 'status',
  summary: 'compare the record with the hosts, the Nodes and etcd',
  flags: observeFlags,
  examples: ['status', 'status -c prod --json'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run(invocation) {
    const [{ readStatus }, { renderStatus }] = await Promise.all([
      import('../../commands/status.js'),
      import('../../ui/status.js'),
    ]);
    return withReadOnlyCluster(invocation, async (context) => {
      const status = await readStatus(context, await context.folder.readLockHolder());
      invocation.terminal.show(status, renderStatus);
      return 'done';
    });
  },
});
