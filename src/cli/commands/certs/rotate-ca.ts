import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { booleanFlag } from '../../parse/flag.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const certsRotateCaCommand = defineCommand({
  usage: 'certs rotate-ca',
  summary: 'replace the CAs and the service account key',
  flags: {
    finish: { ...booleanFlag('--finish', 'stop trusting the old ones, for good'), conflicts: 'undo' },
    undo: booleanFlag('--undo', 'go back to the old ones'),
    ...changeFlags,
  },
  examples: ['certs rotate-ca', 'certs rotate-ca --finish'],
  async run(invocation) {
    const { finish, undo } = invocation.options;
    const { rotateCa } = await import('../../../commands/rotate-ca.js');
    return changeCluster(invocation, (context) =>
      rotateCa(context, (undo && 'undo') || (finish && 'finish') || 'begin'),
    );
  },
});
