import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag } from '../../parse/flag.js';
import { changeFlags, drainFlags } from '../../parse/shared-flags.js';
import { hostFlags } from './flags.js';

export const deleteCommand = defineCommand({
  usage: 'delete',
  summary: 'remove hosts as node remove does, but never by force',
  flags: { ...hostFlags, force: booleanFlag('--force', 'the same as --yes'), ...changeFlags, ...drainFlags },
  examples: ['delete --nodes 192.0.2.26'],
  extraArgumentHint: 'Hosts are named with --masters or --nodes.',
  async run({ options, ...invocation }) {
    const [{ removeNodes }, { requireHosts }] = await Promise.all([
      import('../../../commands/node-remove.js'),
      import('../../handlers/clusterfile-from-flags.js'),
    ]);
    const hosts = requireHosts(options).map(({ endpoint }) => endpoint);
    // In sealos --force only skips the prompt, so a script that passes it must never leave a host unwiped.
    const yes = options.yes ?? options.force;
    return changeCluster({ ...invocation, options: { ...options, yes } }, (context) => removeNodes(context, hosts));
  },
});
