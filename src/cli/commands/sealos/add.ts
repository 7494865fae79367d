import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';
import { hostFlags } from './flags.js';

export const addCommand = defineCommand({
  usage: 'add',
  summary: 'join hosts, and list them in the Clusterfile',
  flags: { ...hostFlags, ...changeFlags },
  examples: ['add --nodes 192.0.2.26,192.0.2.27'],
  extraArgumentHint: 'Hosts are named with --masters or --nodes.',
  async run(invocation) {
    const { options } = invocation;
    const [{ editAndApply }, { requireHosts, withHostsFromFlags }] = await Promise.all([
      import('../../../commands/apply.js'),
      import('../../handlers/clusterfile-from-flags.js'),
    ]);
    requireHosts(options);
    return changeCluster(invocation, (context) =>
      editAndApply(context, (before, path) => withHostsFromFlags(before, path, options)),
    );
  },
});
