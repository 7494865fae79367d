import { advice, muster, type Text } from '../../model/advice.js';
import { isInMaintenance, mayBeDown } from '../../model/downtime.js';
import { type Member, type ObservedNode, peerAddresses } from '../../model/observed.js';
import type { HostRecord } from '../../model/record.js';
import type { HostState, HostStatus, Status } from '../../model/status.js';
import { rotationWarnings } from '../ca-rotation/consequences.js';
import { acceptCommand, describeAccess, forceCommand, forceIfGone } from '../inventory/explain.js';
import { hasNoKubernetes, isPastPointOfNoReturn, missingPart } from '../inventory/host-state.js';
import { type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import { sameMasters } from '../membership/balancers.js';
import type { PlanInput } from '../plan-input.js';
import { certificateWarnings } from '../rollout/certificates.js';
import { checkEtcdFull } from '../safety/cluster-guards.js';
import { checkGuards, FILE_GUARDS } from '../safety/gate.js';
import { describeMember } from '../safety/quorum.js';
import { describeUpkeep } from '../upkeep/describe.js';

interface Diagnosis {
  readonly state: HostState;
  readonly note?: string;
  readonly next?: Text;
}

/** The inventory, with a state for each host. A tombstone or a spare is no reason to call the cluster unhealthy. */
export function statusOf(input: PlanInput): Status {
  const { desired, record, observed } = input;
  const inventory = matchHosts(input, { seesAll: true });
  const objections = checkGuards(input, inventory, FILE_GUARDS);
  // The guards stop at the first that objects, and a full etcd may be what holds up the work that it names.
  const isUnfinished = objections.some(({ code }) => code === 'restore-unfinished' || code === 'recovery-unfinished');
  const full = isUnfinished ? checkEtcdFull(input, inventory) : [];
  const problems = [...objections, ...full.map((problem) => ({ ...problem, wholeCluster: true as const }))];
  const members = observed.etcd?.members ?? [];
  const recorded = [...record.hosts.values()];
  const masters = recorded.filter(({ role }) => role === 'master');

  const hosts: HostStatus[] = [
    ...inventory.entries.flatMap((entry) =>
      entry.recorded ? [hostStatus(entry, entry.recorded, masters, input)] : [],
    ),
    ...inventory.unmanagedNodes.map(unmanagedNodeStatus),
    ...inventory.unmanagedMembers
      .filter(({ name }) => !inventory.unmanagedNodes.some((node) => node.name === name))
      .map(unmanagedMemberStatus),
    ...desired.hosts
      .filter(({ address, role }) => role === 'spare' && !record.hosts.has(address))
      .map(({ address, role }) => ({
        address,
        name: address,
        role,
        state: 'spare' as const,
        managed: true,
        notes: [],
      })),
  ];
  const isSettled = ({ state }: HostStatus): boolean => ['ready', 'spare', 'removed-not-wiped'].includes(state);
  const external = record.identity?.externalEtcd ?? false;
  return {
    cluster: record.name,
    healthy:
      observed.api !== undefined &&
      problems.length === 0 &&
      hosts.every(isSettled) &&
      members.every((member) => member.healthy),
    version: observed.api?.version,
    etcd: {
      quorum: external ? observed.api !== undefined : observed.etcd?.quorum === true,
      external,
      members: members.map(({ id, name, healthy, unknown, learner, leader, store }) => ({
        id,
        name,
        healthy,
        unknown,
        learner,
        leader,
        sizeBytes: store?.bytes,
      })),
    },
    hosts,
    failures: recorded.flatMap(({ address, failure }) => (failure ? [{ host: address, since: failure.since }] : [])),
    problems,
    warnings: [...certificateWarnings(input), ...rotationWarnings(input)],
  };
}

function hostStatus(
  entry: MatchedHost,
  recorded: HostRecord,
  masters: readonly HostRecord[],
  input: PlanInput,
): HostStatus {
  const { state, note, next } =
    recorded.phase === 'tombstone' ? diagnoseTombstone(entry, input) : diagnose(entry, recorded, input);
  const isStale = recorded.phase === 'joined' && recorded.balancer && isBehind(recorded.balancer, masters);
  const owesHooks = recorded.phase === 'joined' && recorded.hooksDue;
  const upkeep = describeUpkeep(recorded);
  // Its silence is expected, and no reason to advise its removal.
  const isAwaited = state === 'unreachable' && mayBeDown(recorded, input.observed.at);
  // Until its maintenance ends, `apply` would do nothing about it.
  const awaitsMaintenance = isInMaintenance(recorded) && state === 'reinstalled';
  const notes = [
    upkeep?.note,
    note,
    entry.node?.cordoned && recorded.phase !== 'tombstone' && 'cordoned',
    isStale && 'its balancer is stale',
    owesHooks && 'its after-join hooks have not run',
    recorded.standsInFor && `stands in for ${recorded.standsInFor}`,
  ];
  return {
    address: entry.address,
    name: entry.name,
    role: recorded.role,
    state,
    managed: true,
    leaseAgeMs: entry.node?.lease?.ageMs,
    notes: notes.filter((each) => typeof each === 'string'),
    ...(isInMaintenance(recorded) && {
      maintenance: { who: recorded.maintenance.who, since: recorded.maintenance.at },
    }),
    next:
      (isAwaited || awaitsMaintenance ? undefined : next) ??
      upkeep?.next ??
      (isStale || owesHooks ? muster('apply') : undefined),
  };
}

/** A master that is being removed may be in a balancer or not: it is taken out once it is drained. */
function isBehind(balancer: readonly string[], masters: readonly HostRecord[]): boolean {
  const due = masters.filter(
    ({ phase, nodeAddress }) => phase === 'joined' || (phase === 'removing' && balancer.includes(nodeAddress)),
  );
  return !sameMasters(
    balancer,
    due.map(({ nodeAddress }) => nodeAddress),
  );
}

function diagnoseTombstone(entry: MatchedHost, { observed }: PlanInput): Diagnosis {
  const cleanup = muster('node cleanup', entry.address);
  const fence = entry.node ? 'its Node has come back' : observed.api && (entry.fenced ? 'fenced' : 'not fenced');
  if (entry.access === 'logged-in' || entry.node) return { state: 'returned', note: fence, next: cleanup };
  if (entry.access !== 'different-machine') return { state: 'removed-not-wiped', note: fence };
  const next = entry.wanted ? acceptCommand(entry) : muster('node forget', entry.address);
  return { state: 'removed-not-wiped', note: `${fence ? `${fence}, and ` : ''}another machine has its address`, next };
}

function diagnose(entry: MatchedHost, { phase }: HostRecord, input: PlanInput): Diagnosis {
  const { access, node, member, address } = entry;
  const { observed } = input;
  const evidence = access === 'logged-in' ? undefined : describeAccess(entry);
  if (access === 'different-machine') return { state: 'reinstalled', note: evidence, next: acceptCommand(entry) };
  if (phase === 'joining') return { state: 'joining', note: evidence, next: muster('apply') };
  if (phase !== 'joined') {
    const next = evidence ? forceCommand(entry) : muster('node remove', address);
    return {
      state: 'removing',
      note: evidence,
      next: isPastPointOfNoReturn(entry, input) ? next : advice`${next}, or to undo: ${muster('abort')}`,
    };
  }
  if (hasNoKubernetes(entry) && observed.api)
    return { state: 'reinstalled', note: 'found blank', next: muster('apply') };

  const missing = missingPart(entry, observed);
  if (missing)
    return {
      state: 'orphan',
      note: `its ${missing} has gone`,
      next: evidence ? forceCommand(entry) : muster('node remove', address),
    };
  if (evidence)
    return {
      state: 'unreachable',
      note: evidence,
      next: access === 'dead' && observed.api ? forceIfGone(entry) : undefined,
    };
  if (!node)
    return {
      state: 'not-ready',
      note: observed.errorCause ? 'its Node could not be read' : 'it answers, but the API does not',
    };
  if (!node.ready)
    return { state: 'not-ready', note: node.lacksNetwork ? 'no pod network is installed' : node.notReadyReason };
  if (member?.unknown) return { state: 'ready', note: 'its etcd did not answer in time' };
  return { state: 'ready', note: member?.healthy === false ? 'its etcd is down' : undefined };
}

function unmanagedNodeStatus({ name, addresses, master, ready, lease }: ObservedNode): HostStatus {
  return {
    address: addresses[0] ?? name,
    name,
    role: master ? 'master' : 'node',
    state: ready ? 'ready' : 'not-ready',
    managed: false,
    leaseAgeMs: lease?.ageMs,
    notes: ['not added by muster'],
  };
}

function unmanagedMemberStatus(member: Member): HostStatus {
  return {
    address: peerAddresses(member)[0] ?? '',
    name: describeMember(member),
    role: 'master',
    state: 'orphan',
    managed: false,
    notes: ['an etcd member with no Node'],
    next: muster('etcd remove-member', member.id),
  };
}
