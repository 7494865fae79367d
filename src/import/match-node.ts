import type { Balancer } from '../model/api-endpoint.js';
import { type ListedMember, type ObservedNode, peerAddresses } from '../model/observed.js';
import type { HostRecord } from '../model/record.js';
import { learnFolders } from '../plan/safety/wipe-scope.js';
import type { Configuration } from './cluster-config.js';
import { isOf, type ProbedHost } from './host-prober.js';

export interface FoundHost {
  readonly record: HostRecord;
  readonly balancer?: Balancer;
  /** Why the record has only the cluster's word, and no host key. */
  readonly unseen?: string;
}

/** Matches a Node with its machine and its etcd member. */
export function identify(
  node: ObservedNode,
  visit: ProbedHost,
  members: readonly ListedMember[],
  { identity: { ca }, etcdDataDir }: Configuration,
): FoundHost {
  const seen = isOf(node, visit) && visit.seen?.facts.ca === ca ? visit.seen : undefined;
  const addresses = [...node.addresses, ...(seen?.facts.addresses ?? [])];
  const member =
    members.find(({ name }) => name === node.name) ??
    members.find((each) => peerAddresses(each).some((peer) => addresses.includes(peer)));
  return {
    record: {
      address: visit.address,
      role: node.master || member ? 'master' : 'node',
      phase: 'joined',
      logins: [visit.login],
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
    balancer: seen?.facts.balancer,
    unseen: seen ? undefined : (visit.failure ?? 'Another machine answers there.'),
  };
}
