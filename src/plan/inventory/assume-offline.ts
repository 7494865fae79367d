import { type ApiEndpoint, apiEndpointOf, balancerFor } from '../../model/api-endpoint.js';
import type { DesiredCluster } from '../../model/desired.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { HostProbe, Member, Observed, ObservedNode } from '../../model/observed.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import { isForcedOut } from './wanted-hosts.js';

const SILENCE: HostProbe = {
  failure: 'unreachable',
  problem: { code: 'offline', message: 'It was not contacted.', next: '' },
  peerProbe: { name: 'any host, we assume', reached: false },
};

/** What we would see if the record were true, every member well but the `dead`, and every new host blank. */
export function assumeObserved(
  desired: DesiredCluster,
  record: ClusterRecord,
  dead: readonly string[],
  at: number,
): Observed {
  const hosts = new Map<string, HostProbe>();
  for (const { address, login } of desired.hosts)
    hosts.set(address, { hostKey: '', login, facts: blankFacts(address) });
  for (const host of record.hosts.values())
    hosts.set(
      host.address,
      isForcedOut(host) || dead.includes(host.address) ? SILENCE : assumeProbe(host, apiEndpointOf(desired, record)),
    );
  if (!record.identity) return { at, hosts, assumed: true };

  const members = [...record.hosts.values()].filter(({ phase }) => phase === 'joined' || phase === 'removing');
  const api = { version: record.identity.version, nodes: members.map(nodeOf), fences: [] };
  const etcd = record.identity.externalEtcd
    ? undefined
    : { quorum: true, members: members.flatMap((host) => memberOf(host, !dead.includes(host.address))) };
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

function assumeProbe(host: HostRecord, endpoint: ApiEndpoint): HostProbe {
  const facts = {
    ...blankFacts(host.nodeAddress),
    hostname: host.name,
    machineId: host.machineId,
    ca: host.ca,
    kubernetesFiles: ['kubelet.conf'],
    balancer: host.balancer && balancerFor(endpoint, host.balancer),
  };
  return { hostKey: host.hostKey, login: host.logins[0] ?? {}, facts };
}

function nodeOf({ name, machineId, nodeAddress, role }: HostRecord): ObservedNode {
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

function memberOf({ memberId: id, name, peerUrls = [] }: HostRecord, healthy: boolean): Member[] {
  return id === undefined ? [] : [{ id, name, peerUrls, learner: false, leader: false, answers: healthy, healthy }];
}
