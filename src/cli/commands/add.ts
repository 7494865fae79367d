import { editAndApply } from '../../commands/apply.js';
import type { Action } from '../invocation.js';
import { requireHosts, withHostsOfFlags } from '../outline.js';
import { changeCluster } from '../workspace.js';

export const run: Action = async (invocation) => {
  const { options } = invocation;
  requireHosts(options);
  return changeCluster(invocation, (context) =>
    editAndApply(context, (text, path) => withHostsOfFlags(text, path, options)),
  );
};
