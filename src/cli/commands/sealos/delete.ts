import type { CommandHandler } from '../../invocation.js';
import { run as remove } from '../node/remove.js';
import { requireHosts } from './clusterfile-from-flags.js';

/** In sealos --force only skips the prompt, so a script that passes it must never leave a host unwiped. */
export const run: CommandHandler = (invocation) => {
  const { force, ...options } = invocation.options;
  const args = requireHosts(options).map(({ endpoint }) => endpoint);
  return remove({ ...invocation, args, options: { ...options, yes: options.yes ?? force } });
};
