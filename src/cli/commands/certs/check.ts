import { defineCommand } from '../../command.js';
import { withReadOnlyCluster } from '../../open/with-cluster.js';
import { durationFlag } from '../../parse/flag.js';
import { observeFlags } from '../../parse/shared-flags.js';

export const certsCheckCommand = defineCommand({
  usage: 'certs check',
  summary: 'list the certificates, and exit with 3 if one expires soon',
  flags: { warn: durationFlag('--warn <duration>', 'what counts as soon (default: 30d)', Infinity), ...observeFlags },
  examples: ['certs check --warn 60d'],
  async run(invocation) {
    const { checkCertificates } = await import('../../handlers/certs-check.js');
    return withReadOnlyCluster(invocation, (context) => checkCertificates(context, invocation));
  },
});
