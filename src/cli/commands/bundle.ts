import { defineCommand } from '../command.js';
import { listFlag, mandatory, stringFlag } from '../parse/flag.js';
import { fileFlags, registryFlags } from '../parse/shared-flags.js';

export const bundleCommand = defineCommand({
  usage: 'bundle',
  summary: 'save all that the Clusterfile needs in one file, for a site with no internet',
  flags: {
    output: mandatory(stringFlag('-o, --output <path>', 'the file to write')),
    arch: listFlag('--arch <name...>', "the hosts' architectures: amd64, arm64 or both (default: amd64)"),
    image: listFlag('--image <reference...>', 'a container image to add, such as one of your workloads'),
    ...fileFlags,
    ...registryFlags,
  },
  examples: ['bundle -o site.bundle', 'bundle -o site.bundle --arch amd64,arm64 --image nginx:1.29'],
  extraArgumentHint: 'The file is named with -o.',
  async run(invocation) {
    const { runBundle } = await import('../handlers/bundle.js');
    return runBundle(invocation);
  },
});
