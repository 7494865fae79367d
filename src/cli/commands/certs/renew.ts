import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const certsRenewCommand = defineCommand({
  usage: 'certs renew',
  summary: 'renew the certificates, one master at a time, even if they have expired',
  flags: changeFlags,
  examples: ['certs renew'],
  async run(invocation) {
    const { renewCerts } = await import('../../../commands/certs.js');
    return changeCluster(invocation, renewCerts);
  },
});
