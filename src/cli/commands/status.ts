import { defineCommand } from '../command.js';
import type { Exit } from '../exit.js';
import type { OpenCluster } from '../open/open-cluster.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { booleanFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

export const statusCommand = defineCommand({
  usage: 'status',
  summary: 'compare the record with the hosts, the Nodes and etcd',
  flags: { check: booleanFlag('--check', 'exit with 3 unless the cluster is healthy'), ...observeFlags },
  examples: ['status', 'status -c prod --check --json'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run(invocation) {
    const [{ readStatus }, { renderStatus }] = await Promise.all([
      import('../../commands/status.js'),
      import('../../ui/status.js'),
    ]);
    const show = async (context: OpenCluster): Promise<Exit> => {
      const status = await readStatus(context, await context.folder.readLockHolder());
      invocation.terminal.show(status, renderStatus);
      return invocation.options.check && !status.healthy ? 'blocked' : 'done';
    };
    return withReadOnlyCluster(invocation, show, { syncsMeanwhile: true });
  },
});
