import { defineCommand } from '../../command.js';
import { booleanFlag } from '../../parse/flag.js';
import { consentFlags, drainFlags, registryFlags } from '../../parse/shared-flags.js';
import { newClusterFlags } from './flags.js';

export const runCommand = defineCommand({
  usage: 'run <image...>',
  summary: 'create a cluster from images, or add images and hosts to one',
  flags: {
    ...newClusterFlags,
    force: booleanFlag('-f, --force', 'do not ask, and run applications again that are installed already'),
    // Accepted for sealos's scripts, and ignored.
    transport: { spelling: '-t, --transport <kind>' },
    ...consentFlags,
    ...drainFlags,
    ...registryFlags,
  },
  examples: ['run labring/kubernetes:v1.30.3 labring/helm:v3.14.1 --masters 192.0.2.11 --nodes 192.0.2.21-192.0.2.25'],
  async run(invocation) {
    const { runImages } = await import('../../handlers/run.js');
    return runImages(invocation);
  },
});
