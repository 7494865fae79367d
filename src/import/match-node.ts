import type { Balancer } from '../model/api-endpoint.js';
import type { HostFacts } from '../model/host-facts.js';
import { type ListedMember, type ObservedNode, peerAddresses } from '../model/observed.js';
import type { HostRecord } from '../model/record.js';
import type { ApiVip } from '../model/settings.js';
import { learnFolders } from '../plan/safety/wipe-scope.js';
import type { ImportedConfig } from './cluster-config.js';
import { isHostOf, type ProbedHost } from './host-prober.js';

export interface FoundHost {
  readonly record: HostRecord;
  readonly facts?: HostFacts;
  readonly balancer?: Balancer;
  readonly vip?: ApiVip;
  /** Why we could not log in. The host's record then comes from its Node alone, and has no host key. */
  readonly loginFailure?: string;
}

/** Matches a Node with its machine and its etcd member. */
export function matchNode(
  node: ObservedNode,
  probe: ProbedHost,
  members: readonly ListedMember[],
  { identity: { ca }, etcdDataDir }: ImportedConfig,
): FoundHost {
  const seen = isHostOf(node, probe) && probe.seen?.facts.ca === ca ? probe.seen : undefined;
  const vip = seen?.facts.vip;
  const addresses = [...node.addresses, ...(seen?.facts.addresses ?? [])];
  const member =
    members.find(({ name }) => name === node.name) ??
    members.find((each) => peerAddresses(each).some((peer) => addresses.includes(peer)));
  return {
    record: {
      address: probe.address,
      role: node.master || member ? 'master' : 'node',
      phase: 'joined',
      logins: [probe.login],
      hostKey: seen?.hostKey ?? '',
      machineId: node.machineId,
      name: node.name,
      nodeAddress: seen?.facts.apiServer?.address ?? node.addresses[0] ?? node.name,
      ca,
      memberId: member?.id,
      peerUrls: member?.peerUrls,
      ...learnFolders({ etcdDataDir: member && etcdDataDir }, seen?.facts.folders),
      balancer: seen?.facts.balancer?.masters,
    },
    facts: seen?.facts,
    balancer: seen?.facts.balancer,
    vip: vip && { address: vip.address, ...(vip.interface && { interface: vip.interface }) },
    loginFailure: seen ? undefined : (probe.failure ?? 'Another machine answers there.'),
  };
}
