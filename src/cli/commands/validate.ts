import { defineCommand } from '../command.js';
import { fileFlags } from '../parse/shared-flags.js';

export const validateCommand = defineCommand({
  usage: 'validate',
  summary: 'check a Clusterfile, and contact nothing',
  flags: fileFlags,
  examples: ['validate -f Clusterfile'],
  extraArgumentHint: 'A Clusterfile is named with -f.',
  async run(invocation) {
    const { runValidate } = await import('../handlers/validate.js');
    return runValidate(invocation);
  },
});
