import { editAndApply } from '../../../commands/apply.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';
import { requireHosts, withHostsOfFlags } from './clusterfile-from-flags.js';

export const run: CommandHandler = async (invocation) => {
  const { options } = invocation;
  requireHosts(options);
  return changeCluster(invocation, (context) =>
    editAndApply(context, (text, path) => withHostsOfFlags(text, path, options)),
  );
};
