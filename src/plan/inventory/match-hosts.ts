import type { HostFacts } from '../../model/host-facts.js';
import {
  type HostProbe,
  isLoggedIn,
  type ListedMember,
  type Member,
  type ObservedNode,
  peerAddresses,
  type ProbeSuccess,
} from '../../model/observed.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { PlanInput } from '../plan-input.js';
import { type WantedHost, wantedHosts } from './wanted-hosts.js';

export type HostAccess =
  /** We are logged in, and it is the recorded machine if there is one. */
  | 'logged-in'
  /** Another machine, or another disk, has the address. */
  | 'different-machine'
  /** The same, and the operator has accepted it. */
  | 'reinstall-accepted'
  /** The recorded machine, now in another cluster. */
  | 'other-cluster'
  /** We cannot log in, and nothing proves it dead. */
  | 'no-login'
  | 'dead';

/** One address, as the file, the record, the Nodes and etcd see it. */
export interface MatchedHost {
  readonly address: string;
  readonly name: string;
  readonly access: HostAccess;
  readonly wanted?: WantedHost;
  readonly recorded?: HostRecord;
  readonly probe?: HostProbe;
  readonly facts?: HostFacts;
  readonly node?: ObservedNode;
  readonly unmatchedNode?: ObservedNode;
  readonly member?: Member;
  readonly fenced: boolean;
  /** `node remove` took it out, so `apply` takes it back only with `--rejoin`. */
  readonly needsRejoin: boolean;
}

export interface Inventory {
  readonly entries: readonly MatchedHost[];
  /** What the cluster has and the record does not. */
  readonly unmanagedNodes: readonly ObservedNode[];
  readonly unmanagedMembers: readonly Member[];
}

export function matchHosts(input: PlanInput): Inventory {
  const { record, observed, request } = input;
  const wanted = wantedHosts(input);
  const nodes = new Map(observed.api?.nodes.map((node) => [node.name, node]));
  const members = observed.etcd?.members ?? [];
  const fenced = new Set(observed.api?.fences.map(({ name }) => name));

  const removed = new Set(record.withdrawn?.map(({ address }) => address));
  const addresses = new Set([...wanted.keys(), ...[...record.hosts.keys()].sort()]);
  const entries = [...addresses].map((address): MatchedHost => {
    const recorded = record.hosts.get(address);
    const probe = observed.hosts.get(address);
    const facts = isLoggedIn(probe) ? probe.facts : undefined;
    const namesake = recorded && nodes.get(recorded.name);
    const node = recorded && ownNode(recorded, namesake);
    const accepted = request.acceptedKeys?.includes(address) ?? false;
    return {
      address,
      name: recorded?.name ?? facts?.hostname.toLowerCase() ?? address,
      access: isLoggedIn(probe) ? accessAfterLogin(probe, recorded, record, accepted) : accessWithoutLogin(probe, node),
      wanted: wanted.get(address),
      recorded,
      probe,
      facts,
      node,
      unmatchedNode: namesake && isUnmatchedNode(recorded, namesake, record) ? namesake : undefined,
      member: recorded && ownMember(recorded, members),
      fenced: recorded !== undefined && fenced.has(recorded.name),
      needsRejoin: removed.has(address),
    };
  });

  const matched = new Set(entries.flatMap(({ node, member }) => [node, member]));
  return {
    entries,
    unmanagedNodes: [...nodes.values()].filter((node) => !matched.has(node)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    unmanagedMembers: members.filter((member) => !matched.has(member)),
  };
}

/**
 * The Node of the host's name is its own if it has its machine ID or its address: an ID may be made anew, as it is on
 * clones, and the Node learns that at another time than the record does. A tombstone's address may have been reused.
 */
export function ownNode(host: HostRecord, node: ObservedNode | undefined): ObservedNode | undefined {
  if (!node || node.machineId === host.machineId || node.machineId === '') return node;
  return host.phase !== 'tombstone' && node.addresses.includes(host.nodeAddress) ? node : undefined;
}

/** A Node of the host's name that is not shown to be its own, nor another's. It does not prove that its own is gone. */
export function isUnmatchedNode(host: HostRecord, node: ObservedNode, { hosts }: ClusterRecord): boolean {
  if (host.phase === 'tombstone' || ownNode(host, node)) return false;
  return ![...hosts.values()].some((other) => other.name === node.name && ownNode(other, node));
}

/** By ID, or else by peer address, since a join that was cut short has recorded no ID and may have left no name. */
export function ownMember<Seat extends ListedMember>(host: HostRecord, members: readonly Seat[]): Seat | undefined {
  if (host.role !== 'master') return undefined;
  const byId = members.find(({ id }) => id === host.memberId);
  // The address of a host that is out may have gone to another machine.
  if (byId || host.phase === 'tombstone') return byId;
  return members.find(
    (member) => peerAddresses(member).includes(host.nodeAddress) && [host.name, ''].includes(member.name),
  );
}

export function isRecordedMachine(
  host: HostRecord,
  { hostKey, facts }: Pick<ProbeSuccess, 'hostKey' | 'facts'>,
): boolean {
  // A host that was imported has no key on record until our first login.
  return [hostKey, ''].includes(host.hostKey) && facts.machineId === host.machineId;
}

/** Before a first master has finished, only our claim on it says whose its CA is. */
export function isInOtherCluster(host: HostRecord, facts: HostFacts, { lineage }: ClusterRecord): boolean {
  if (facts.ca === undefined) return false;
  return host.ca === undefined ? facts.joinMarker?.lineage !== lineage : facts.ca !== host.ca;
}

function accessAfterLogin(
  answer: ProbeSuccess,
  host: HostRecord | undefined,
  record: ClusterRecord,
  accepted: boolean,
): HostAccess {
  if (!host) return 'logged-in';
  if (!isRecordedMachine(host, answer)) return accepted ? 'reinstall-accepted' : 'different-machine';
  return isInOtherCluster(host, answer.facts, record) ? 'other-cluster' : 'logged-in';
}

function accessWithoutLogin(
  probe: Exclude<HostProbe, ProbeSuccess> | undefined,
  node: ObservedNode | undefined,
): HostAccess {
  if (probe?.failure === 'host-key-changed') return 'different-machine';
  return probe?.peerProbe?.reached === false && !node?.lease?.renewalSeen ? 'dead' : 'no-login';
}
