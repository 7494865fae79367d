import { defineCommand } from '../command.js';
import { stringFlag } from '../parse/flag.js';
import { sshFlags } from '../parse/shared-flags.js';

export const importCommand = defineCommand({
  usage: 'import',
  summary: 'start to manage a running cluster, and change no host',
  flags: {
    from: { ...stringFlag('--from <user@host>', 'one of its masters'), conflicts: 'sealos' },
    sealos: stringFlag('--sealos <folder>', "sealos's state, such as ~/.sealos/default"),
    output: stringFlag('-o, --output <path>', 'the Clusterfile to write (default: Clusterfile)'),
    cluster: stringFlag('-c, --cluster <name>', 'the name to give it'),
    ...sshFlags,
  },
  examples: ['import --from root@192.0.2.11 -i ~/.ssh/prod', 'import --sealos ~/.sealos/default'],
  async run(invocation) {
    const { runImport } = await import('../handlers/import.js');
    return runImport(invocation);
  },
});
