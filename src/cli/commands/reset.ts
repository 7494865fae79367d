import { resetCluster } from '../../commands/repair.js';
import type { CommandHandler } from '../invocation.js';
import { changeCluster } from '../open/open-cluster.js';

export const run: CommandHandler = (given) => {
  // As in sealos, --force here only skips the prompt.
  const invocation = { ...given, options: { ...given.options, yes: given.options.yes ?? given.options.force } };
  return changeCluster(invocation, resetCluster);
};
