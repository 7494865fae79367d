import { defineCommand } from '../command.js';
import { applyFlags, consentFlags, drainFlags, fileFlags, registryFlags, sshFlags } from '../parse/shared-flags.js';

export const applyCommand = defineCommand({
  usage: 'apply [plan]',
  summary: 'make the cluster match the Clusterfile, or run a saved plan',
  flags: { ...fileFlags, ...consentFlags, ...applyFlags, ...drainFlags, ...registryFlags, ...sshFlags },
  examples: ['apply', 'apply saved.plan --yes', 'apply -f prod.yaml --force-remove 192.0.2.13 --yes'],
  async run(invocation) {
    const { runApply } = await import('../handlers/apply.js');
    return runApply(invocation);
  },
});
