import {
  type Answer,
  answered,
  type HostFacts,
  type ListedMember,
  type LiveNode,
  type Member,
  peerAddresses,
  type Sighting,
} from '../../model/observed.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { Situation } from '../plan-input.js';
import { type Wanted, wantedHosts } from './wanted-hosts.js';

export type Presence =
  /** We are logged in, and it is the recorded machine if there is one. */
  | 'here'
  /** Another machine, or another disk, has the address. */
  | 'stranger'
  /** The same, and the operator has accepted it. */
  | 'replaced'
  /** The recorded machine, now in another cluster. */
  | 'defected'
  /** We cannot log in, and nothing proves it dead. */
  | 'alive'
  | 'dead';

/** One address, as the file, the record, the Nodes and etcd see it. */
export interface Entry {
  readonly address: string;
  readonly name: string;
  readonly presence: Presence;
  readonly wanted?: Wanted;
  readonly recorded?: HostRecord;
  readonly sighting?: Sighting;
  readonly facts?: HostFacts;
  readonly node?: LiveNode;
  readonly unmatchedNode?: LiveNode;
  readonly member?: Member;
  readonly fenced: boolean;
}

export interface Roll {
  readonly entries: readonly Entry[];
  /** What the cluster has and the record does not. */
  readonly strayNodes: readonly LiveNode[];
  readonly strayMembers: readonly Member[];
}

export function callRoll(situation: Situation): Roll {
  const { record, live, request } = situation;
  const wanted = wantedHosts(situation);
  const nodes = new Map(live.api?.nodes.map((node) => [node.name, node]));
  const members = live.etcd?.members ?? [];
  const fenced = new Set(live.api?.fences.map(({ name }) => name));

  const addresses = new Set([...wanted.keys(), ...[...record.hosts.keys()].sort()]);
  const entries = [...addresses].map((address): Entry => {
    const recorded = record.hosts.get(address);
    const sighting = live.hosts.get(address);
    const facts = answered(sighting) ? sighting.facts : undefined;
    const namesake = recorded && nodes.get(recorded.name);
    const node = recorded && ownNode(recorded, namesake);
    const accepted = request.accepted?.includes(address) ?? false;
    return {
      address,
      name: recorded?.name ?? facts?.hostname.toLowerCase() ?? address,
      presence: answered(sighting) ? presenceOf(sighting, recorded, record, accepted) : absenceOf(sighting, node),
      wanted: wanted.get(address),
      recorded,
      sighting,
      facts,
      node,
      unmatchedNode: namesake && isUnmatchedNode(recorded, namesake, record) ? namesake : undefined,
      member: recorded && ownMember(recorded, members),
      fenced: recorded !== undefined && fenced.has(recorded.name),
    };
  });

  const matched = new Set(entries.flatMap(({ node, member }) => [node, member]));
  return {
    entries,
    strayNodes: [...nodes.values()].filter((node) => !matched.has(node)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    strayMembers: members.filter((member) => !matched.has(member)),
  };
}

/**
 * The Node of the host's name is its own if it has its machine ID or its address: an ID may be made anew, as it is on
 * clones, and the Node learns that at another time than the record does. A tombstone's address may have been reused.
 */
export function ownNode(host: HostRecord, node: LiveNode | undefined): LiveNode | undefined {
  if (!node || node.machineId === host.machineId || node.machineId === '') return node;
  return host.phase !== 'tombstone' && node.addresses.includes(host.nodeAddress) ? node : undefined;
}

/** A Node of the host's name that is not shown to be its own, nor another's. It does not prove that its own is gone. */
export function isUnmatchedNode(host: HostRecord, node: LiveNode, { hosts }: ClusterRecord): boolean {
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

export function isRecordedMachine(host: HostRecord, { hostKey, facts }: Pick<Answer, 'hostKey' | 'facts'>): boolean {
  // A host that was imported has no key on record until our first login.
  return [hostKey, ''].includes(host.hostKey) && facts.machineId === host.machineId;
}

/** Before a first master has finished, only our claim on it says whose its CA is. */
export function hasDefected(host: HostRecord, facts: HostFacts, { lineage }: ClusterRecord): boolean {
  if (facts.ca === undefined) return false;
  return host.ca === undefined ? facts.claim?.lineage !== lineage : facts.ca !== host.ca;
}

function presenceOf(answer: Answer, host: HostRecord | undefined, record: ClusterRecord, accepted: boolean): Presence {
  if (!host) return 'here';
  if (!isRecordedMachine(host, answer)) return accepted ? 'replaced' : 'stranger';
  return hasDefected(host, answer.facts, record) ? 'defected' : 'here';
}

function absenceOf(sighting: Exclude<Sighting, Answer> | undefined, node: LiveNode | undefined): Presence {
  if (sighting?.failure === 'host-key-changed') return 'stranger';
  return sighting?.witness?.reached === false && !node?.lease?.renewing ? 'dead' : 'alive';
}
