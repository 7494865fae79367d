import { defineCommand } from '../../command.js';
import { stringFlag } from '../../parse/flag.js';
import { newClusterFlags } from './flags.js';

export const genCommand = defineCommand({
  usage: 'gen <image...>',
  summary: 'print a Clusterfile, and contact nothing',
  flags: { ...newClusterFlags, output: stringFlag('-o, --output <path>', 'write it to this file') },
  examples: ['gen labring/kubernetes:v1.30.3 --masters 192.0.2.11 -o Clusterfile'],
  async run(invocation) {
    const { runGen } = await import('../../handlers/gen.js');
    return runGen(invocation);
  },
});
