import { defineCommand } from '../command.js';
import { booleanFlag, listFlag, stringFlag } from '../parse/flag.js';
import { applyFlags, consentFlags, drainFlags, fileFlags, registryFlags, sshFlags } from '../parse/shared-flags.js';

export const planCommand = defineCommand({
  usage: 'plan',
  summary: 'show what apply would do, and change no host',
  flags: {
    ...fileFlags,
    offline: booleanFlag('--offline', 'compare the file with the record, and contact nothing'),
    out: { ...stringFlag('--out <path>', 'save the plan, for apply to run exactly that'), conflicts: 'offline' },
    ifLost: {
      ...listFlag('--if-lost <host...>', 'show what the death of these hosts would cost, instead'),
      conflicts: ['offline', 'out'],
    },
    showFiles: {
      ...booleanFlag('--show-files', 'also print the files that it writes, except secret ones'),
      conflicts: 'ifLost',
    },
    detailedExitcode: consentFlags.detailedExitcode,
    ...applyFlags,
    ...drainFlags,
    ...registryFlags,
    ...sshFlags,
  },
  examples: ['plan', 'plan --offline -f prod.yaml --json', 'plan --if-lost m1 w2'],
  extraArgumentHint: 'A Clusterfile is named with -f.',
  async run(invocation) {
    const { runPlanCommand } = await import('../handlers/plan.js');
    return runPlanCommand(invocation);
  },
});
