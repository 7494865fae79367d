import { defineCommand } from '../command.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { stringFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

export const kubeconfigCommand = defineCommand({
  usage: 'kubeconfig',
  summary: "print an administrator's kubeconfig that works from this machine",
  flags: { output: stringFlag('-o, --output <path>', 'write it to this file, with mode 0600'), ...observeFlags },
  examples: ['kubeconfig -o ~/.kube/prod'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run(invocation) {
    const { printKubeconfig } = await import('../handlers/kubeconfig.js');
    return withReadOnlyCluster(invocation, (context) => printKubeconfig(context, invocation));
  },
});
