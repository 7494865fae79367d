import { isLeftAlone } from '../../model/downtime.js';
import type { HostFacts } from '../../model/host-facts.js';
import {
  type HostProbe,
  isLoggedIn,
  type ListedMember,
  type Member,
  type ObservedNode,
  peerAddresses,
  type ProbeFailure,
  type ProbeSuccess,
} from '../../model/observed.js';
import { type ClusterRecord, type HostRecord, isInService, type NodeRole } from '../../model/record.js';
import type { StepTarget } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { PlanInput } from '../plan-input.js';
import { type WantedHost, wantedHosts } from './wanted-hosts.js';

/** How far we got with a host, and what it told us if it let us in. */
export type HostAccess = Readonly<
  // We are logged in, and it is the recorded machine if there is one.
  | { access: 'logged-in'; probe: ProbeSuccess; facts: HostFacts }
  // Another machine, or another disk, has the address. With a new host key we did not log in.
  | { access: 'different-machine'; probe: HostProbe; facts?: HostFacts }
  // The same, and the operator has accepted it.
  | { access: 'reinstall-accepted'; probe: ProbeSuccess; facts: HostFacts }
  // The recorded machine, now in another cluster.
  | { access: 'other-cluster'; probe: ProbeSuccess; facts: HostFacts }
  // We cannot log in, and nothing proves it dead. A host that was not observed has no probe.
  | { access: 'no-login'; probe?: ProbeFailure; facts?: undefined }
  // Neither we nor a peer reach it, and its kubelet was not seen to renew its lease.
  | { access: 'dead'; probe: ProbeFailure; facts?: undefined }
>;

/** One address, as the Clusterfile, the record, the Nodes and etcd see it. It is wanted, recorded, or both. */
export type MatchedHost = HostAccess & {
  readonly address: string;
  readonly name: string;
  /** Its recorded role, or for a new host the wanted one. */
  readonly role: NodeRole;
  readonly wanted?: WantedHost;
  readonly recorded?: HostRecord;
  readonly node?: ObservedNode;
  readonly unmatchedNode?: ObservedNode;
  readonly member?: Member;
  readonly fenced: boolean;
  /** `node remove` took it out, so `apply` takes it back only with `--rejoin`. */
  readonly needsRejoin: boolean;
  /** It is in maintenance, and the request does not name it. */
  readonly leftAlone: boolean;
};

/** A host that has finished joining, and that we are logged in to. */
export type WorkingHost = MatchedHost & { readonly access: 'logged-in'; readonly recorded: HostRecord };

export interface Inventory {
  readonly entries: readonly MatchedHost[];
  /** What the cluster has and the record does not. */
  readonly unmanagedNodes: readonly ObservedNode[];
  readonly unmanagedMembers: readonly Member[];
}

/** A host that is left alone looks like one that was not contacted, so no planner gives it a step or counts on it. */
export function matchHosts(input: PlanInput, { seesAll = false } = {}): Inventory {
  const { record, observed, request } = input;
  const wanted = wantedHosts(input);
  const nodes = new Map(observed.api?.nodes.map((node) => [node.name, node]));
  const members = observed.etcd?.members ?? [];
  const fenced = new Set(observed.api?.fences.map(({ name }) => name));

  const removed = new Set(record.withdrawn?.map(({ address }) => address));
  const addresses = new Set([...wanted.keys(), ...[...record.hosts.keys()].sort()]);
  const entries = [...addresses].map((address): MatchedHost => {
    const recorded = record.hosts.get(address);
    const leftAlone = !seesAll && isLeftAlone(recorded, request);
    const probe = leftAlone ? undefined : observed.hosts.get(address);
    const nodeOfItsName = recorded && nodes.get(recorded.name);
    const node = recorded && ownNode(recorded, nodeOfItsName);
    const accepted = request.acceptedKeys?.includes(address) ?? false;
    return {
      address,
      name: hostName(input, address),
      role: (recorded ?? wanted.get(address))?.role ?? 'node',
      ...(isLoggedIn(probe)
        ? { access: accessAfterLogin(probe, recorded, record, accepted), probe, facts: probe.facts }
        : accessWithoutLogin(probe, node)),
      wanted: wanted.get(address),
      recorded,
      node,
      unmatchedNode: nodeOfItsName && isUnmatchedNode(recorded, nodeOfItsName, record) ? nodeOfItsName : undefined,
      member: recorded && ownMember(recorded, members),
      fenced: recorded !== undefined && fenced.has(recorded.name),
      needsRejoin: removed.has(address),
      leftAlone,
    };
  });

  const matched = new Set(entries.flatMap(({ node, member }) => [node, member]));
  return {
    entries,
    unmanagedNodes: [...nodes.values()].filter((node) => !matched.has(node)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    unmanagedMembers: members.filter((member) => !matched.has(member)),
  };
}

/** The name that its Node has or will have. A new host that did not answer goes by its address. */
export function hostName({ record, observed }: PlanInput, address: string): string {
  const probe = observed.hosts.get(address);
  const known = record.hosts.get(address) ?? record.rebuilds?.find((each) => each.address === address);
  return known?.name ?? (isLoggedIn(probe) ? probe.facts.hostname.toLowerCase() : address);
}

export function isWorking(entry: MatchedHost): entry is WorkingHost {
  return entry.access === 'logged-in' && entry.recorded !== undefined && isInService(entry.recorded);
}

export function isMaster({ recorded }: MatchedHost): boolean {
  return recorded?.role === 'master';
}

/** What a step says of its host. Its reason reads `master, to be removed`. */
export function stepTarget(
  { address, name, role }: Pick<MatchedHost, 'address' | 'name' | 'role'>,
  why: string,
): StepTarget {
  return { host: address, name, reason: `${roleWord(role)}, ${why}` };
}

/**
 * The Node of the host's name is its own if it has the host's machine ID or its address. The address counts because a
 * clone's ID may be regenerated, and the Node and the record learn the new one at different times. It does not count
 * for a tombstone, whose address may have been reused.
 */
export function ownNode(host: HostRecord, node: ObservedNode | undefined): ObservedNode | undefined {
  if (!node || node.machineId === host.machineId || node.machineId === '') return node;
  return host.phase !== 'tombstone' && node.addresses.includes(host.nodeAddress) ? node : undefined;
}

/** A Node of the host's name that matches no recorded host. It is no proof that the host's own Node is gone. */
export function isUnmatchedNode(host: HostRecord, node: ObservedNode, { hosts }: ClusterRecord): boolean {
  if (host.phase === 'tombstone' || ownNode(host, node)) return false;
  return ![...hosts.values()].some((other) => other.name === node.name && ownNode(other, node));
}

/** By ID, or else by peer address, since a join that was cut short has recorded no ID and may have left no name. */
export function ownMember<Listed extends ListedMember>(
  host: HostRecord,
  members: readonly Listed[],
): Listed | undefined {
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

/** Before a first master has finished, only our join marker tells whether its CA is ours. */
export function isInOtherCluster(host: HostRecord, facts: HostFacts, { lineage }: ClusterRecord): boolean {
  if (facts.ca === undefined) return false;
  return host.ca === undefined ? facts.joinMarker?.lineage !== lineage : facts.ca !== host.ca;
}

function accessAfterLogin(
  probe: ProbeSuccess,
  host: HostRecord | undefined,
  record: ClusterRecord,
  accepted: boolean,
): Exclude<HostAccess['access'], 'no-login' | 'dead'> {
  if (!host) return 'logged-in';
  if (!isRecordedMachine(host, probe)) return accepted ? 'reinstall-accepted' : 'different-machine';
  return isInOtherCluster(host, probe.facts, record) ? 'other-cluster' : 'logged-in';
}

function accessWithoutLogin(probe: ProbeFailure | undefined, node: ObservedNode | undefined): HostAccess {
  if (probe?.failure === 'host-key-changed') return { access: 'different-machine', probe };
  const isDead = probe?.peerProbe?.reached === false && !node?.lease?.renewalSeen;
  return isDead ? { access: 'dead', probe } : { access: 'no-login', probe };
}
