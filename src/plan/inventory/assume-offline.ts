import { type ApiEndpoint, apiEndpointOf, balancerFor } from '../../model/api-endpoint.js';
import type { DesiredCluster } from '../../model/desired.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { HostProbe, Member, Observed, ObservedNode } from '../../model/observed.js';
import { type ClusterRecord, type HostRecord, isForcedOut, isInService } from '../../model/record.js';
import { assumeGroupFacts, assumeMarks } from './assume-applied.js';

const NOT_CONTACTED: HostProbe = {
  failure: 'unreachable',
  problem: { code: 'offline', message: 'It was not contacted.', next: '' },
  peerProbe: { name: 'any host, we assume', reached: false },
};

/** What we would see if the record were true, every host healthy but the `dead`, and every new host blank. */
export function assumeObserved(
  desired: DesiredCluster,
  record: ClusterRecord,
  dead: readonly string[],
  at: number,
): Observed {
  const { applied = desired } = record;
  const hosts = new Map<string, HostProbe>();
  for (const { address, login } of desired.hosts)
    hosts.set(address, { hostKey: '', login, facts: blankFacts(address) });
  for (const host of record.hosts.values())
    hosts.set(
      host.address,
      isForcedOut(host) || dead.includes(host.address)
        ? NOT_CONTACTED
        : assumeProbe(host, apiEndpointOf(desired, record), assumeGroupFacts(host, applied, record)),
    );
  if (!record.identity) return { at, hosts, assumed: true };

  const joined = [...record.hosts.values()].filter(isInService);
  const nodes = joined.map((host) => ({ ...assumeNode(host), ...assumeMarks(host, applied) }));
  const api = { version: record.identity.version, nodes, fences: [] };
  const etcd = record.identity.externalEtcd
    ? undefined
    : { quorum: true, members: joined.flatMap((host) => assumeMember(host, !dead.includes(host.address))) };
  return { at, hosts, api, etcd, assumed: true };
}

function blankFacts(address: string): HostFacts {
  return {
    hostname: address,
    machineId: '',
    addresses: [address],
    clockAheadMs: 0,
    kubernetesFiles: [],
    hasEtcdData: false,
  };
}

function assumeProbe(host: HostRecord, endpoint: ApiEndpoint, ofGroup: Partial<HostFacts>): HostProbe {
  const facts = {
    ...blankFacts(host.nodeAddress),
    ...ofGroup,
    hostname: host.name,
    machineId: host.machineId,
    ca: host.ca,
    kubernetesFiles: ['kubelet.conf'],
    balancer: host.balancer && balancerFor(endpoint, host.balancer),
  };
  return { hostKey: host.hostKey, login: host.logins[0] ?? {}, facts };
}

function assumeNode({ name, machineId, nodeAddress, role }: HostRecord): ObservedNode {
  const health = { ready: true, lacksNetwork: false, cordoned: false, attachedVolumes: 0 };
  return {
    name,
    uid: '',
    machineId,
    addresses: [nodeAddress],
    master: role === 'master',
    labels: {},
    taints: [],
    allocatable: {},
    ...health,
  };
}

function assumeMember({ memberId: id, name, peerUrls = [] }: HostRecord, healthy: boolean): Member[] {
  return id === undefined ? [] : [{ id, name, peerUrls, learner: false, leader: false, answers: healthy, healthy }];
}
