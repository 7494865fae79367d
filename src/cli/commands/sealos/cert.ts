import { OperatorError } from '../../../model/problem.js';
import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { listFlag, mandatory } from '../../parse/flag.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const certCommand = defineCommand({
  usage: 'cert',
  summary: "add names to the API servers' certificates",
  flags: { altNames: mandatory(listFlag('--alt-names <names>', 'DNS names and addresses')), ...changeFlags },
  examples: ['cert --alt-names api.example.com,192.0.2.100'],
  async run(invocation) {
    const names = invocation.options.altNames;
    const [{ addAltNames }, { parseEndpoint }] = await Promise.all([
      import('../../../commands/certs.js'),
      import('../../../util/address.js'),
    ]);
    const bad = names.find(
      (name) => parseEndpoint(name.replace(/^\*\./, ''))?.address === undefined || /^[^:]*:\d+$/.test(name),
    );
    if (bad !== undefined) {
      throw new OperatorError({
        code: 'bad-input',
        message: `${bad} is not a DNS name or an address.`,
        next: 'Give names without a port.',
      });
    }
    return changeCluster(invocation, (context) => addAltNames(context, names));
  },
});
