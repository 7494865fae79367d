import { quote } from '../../model/shell.js';
import { onEachHost } from '../each-host.js';
import type { Action } from '../invocation.js';

/** As in sealos, each argument is a command of its own. */
export const run: Action = (invocation) => {
  const script = invocation.args.map((command) => `(eval ${quote(command)}) || exit`).join('\n');
  return onEachHost(invocation, (shell, timeoutMs) => shell.run(script, { timeoutMs }));
};
