import { defineCommand } from '../command.js';
import { text } from '../parse/flag.js';
import { sshFlags } from '../parse/shared-flags.js';

export const importCommand = defineCommand({
  usage: 'import',
  summary: 'start to manage a running cluster, and change no host',
  flags: {
    from: { ...text('--from <user@host>', 'one of its masters'), conflicts: 'sealos' },
    sealos: text('--sealos <folder>', "sealos's state, such as ~/.sealos/default"),
    output: text('-o, --output <path>', 'the Clusterfile to write (default: Clusterfile)'),
    cluster: text('-c, --cluster <name>', 'the name to give it'),
    ...sshFlags,
  },
  examples: ['import --from root@192.0.2.11 -i ~/.ssh/prod', 'import --sealos ~/.sealos/default'],
  async run(invocation) {
    const { runImport } = await import('../handlers/import.js');
    return runImport(invocation);
  },
});
