import { defineCommand } from '../command.js';
import { withReadOnlyCluster } from '../open/with-cluster.js';
import { durationFlag, listFlag, stringFlag } from '../parse/flag.js';
import { observeFlags } from '../parse/shared-flags.js';

/** A certificate cannot be revoked. */
const LONGEST_TTL_MS = 30 * 86_400_000;

export const kubeconfigCommand = defineCommand({
  usage: 'kubeconfig',
  summary: "print a kubeconfig: the administrator's, or a short-lived one for a person",
  flags: {
    output: stringFlag('-o, --output <path>', 'write it to this file, with mode 0600'),
    for: stringFlag('--for <name>', 'issue a credential for this person, with no rights of its own'),
    group: listFlag('--group <name...>', 'with --for: a group that they are in'),
    ttl: durationFlag('--ttl <duration>', 'with --for: how long it is valid (default: 8h)', LONGEST_TTL_MS),
    ...observeFlags,
  },
  examples: ['kubeconfig -o ~/.kube/prod', 'kubeconfig --for alice --group developers --ttl 8h -o alice.kubeconfig'],
  extraArgumentHint: 'A cluster is named with -c.',
  async run(invocation) {
    const { printKubeconfig } = await import('../handlers/kubeconfig.js');
    const { readGrant } = await import('../handlers/person.js');
    const grant = readGrant(invocation.options);
    return withReadOnlyCluster(invocation, (context) => printKubeconfig(context, invocation, grant));
  },
});
