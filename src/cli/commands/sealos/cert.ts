import { addAltNames } from '../../../commands/certs.js';
import { OperatorError } from '../../../model/problem.js';
import { parseEndpoint } from '../../../util/address.js';
import type { CommandHandler } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = async (invocation) => {
  const names = invocation.options.altNames ?? [];
  const bad = names.find(
    (name) => parseEndpoint(name.replace(/^\*\./, ''))?.address === undefined || /^[^:]*:\d+$/.test(name),
  );
  if (bad !== undefined) {
    throw new OperatorError({
      code: 'bad-input',
      message: `${bad} is no DNS name or address.`,
      next: 'Give names without a port.',
    });
  }
  return changeCluster(invocation, (context) => addAltNames(context, names));
};
