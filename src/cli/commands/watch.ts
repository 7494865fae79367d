import { defineCommand } from '../command.js';
import { booleanFlag, durationFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

export const watchCommand = defineCommand({
  usage: 'watch',
  summary: 'apply the pod deletion policy and failover, until stopped',
  flags: {
    once: booleanFlag('--once', 'observe and act once'),
    interval: durationFlag('--interval <duration>', 'the pause between rounds (default: 5s)'),
    ...observeFlags,
  },
  examples: ['watch --json', 'watch --once'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run(invocation) {
    const { runWatch } = await import('../handlers/watch.js');
    return runWatch(invocation);
  },
});
