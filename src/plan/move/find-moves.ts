import { advice, muster } from '../../model/advice.js';
import { type HostProbe, isLoggedIn, type ProbeSuccess } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type HostRecord, isInService } from '../../model/record.js';
import type { ClusterRegistry } from '../../model/registry.js';
import type { Blocked } from '../../model/step.js';
import { inSubnet } from '../../util/address.js';
import { hostOf } from '../endpoint/wanted-endpoint.js';
import type { Inventory } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** A listed machine that has a recorded host's Node name and CA, and not that host's node address. */
interface Claim {
  readonly host: HostRecord;
  readonly address: string;
  readonly probe: ProbeSuccess;
}

/** From the recorded address of each host that has been shown to have moved, to its new record. */
export function findMoves(input: PlanInput): Map<string, HostRecord> {
  const claims = findClaims(input);
  const moves = claims.flatMap((claim): [string, HostRecord][] => {
    const { host, address } = claim;
    const nodeAddress = newNodeAddress(claim, input);
    if (nodeAddress === undefined || checkClaim(claim, claims, input)) return [];
    const movedFrom = [...(host.movedFrom ?? []), host.nodeAddress].filter((each) => each !== nodeAddress);
    return [[host.address, { ...host, address, nodeAddress, movedFrom }]];
  });
  return new Map(moves);
}

/** The cluster's registry follows the host that runs it. */
export function followMoves(
  registry: ClusterRegistry | undefined,
  moves: ReadonlyMap<string, HostRecord>,
): ClusterRegistry | undefined {
  const host = registry && moves.get(registry.address);
  if (!host) return registry;
  const target = host.movedFrom?.includes(registry.target) ? host.nodeAddress : registry.target;
  return { ...registry, address: host.address, target };
}

/** A doubtful move refuses the whole plan, which would otherwise remove the host that the file no longer lists. */
export function checkMoves(input: PlanInput, inventory: Inventory): Blocked[] {
  const { request } = input;
  if (request.kind !== 'clusterfile' && !namedHost(input)) return [];
  const claims = findClaims(input);
  const doubts = claims.flatMap((claim) => {
    const problem = checkClaim(claim, claims, input);
    return problem ? [{ host: claim.address, ...problem }] : [];
  });
  return request.kind === 'clusterfile' ? [...doubts, ...findTakenAddresses(inventory)] : doubts;
}

export function addressTaken(name: string, address: string, owner: string): Problem {
  return {
    code: 'address-taken',
    message: `${name} cannot have ${address}, which is on record for ${owner}.`,
    next: advice`If ${owner} has moved to a free address, first run: ${muster('node move', owner, '--to', 'ADDRESS')}\nOtherwise give ${name} an address that no host has on record.`,
  };
}

/** The address that `node move` was given. */
function namedHost({ request }: PlanInput): string | undefined {
  return request.kind === 'hosts' && request.move ? request.hosts[0] : undefined;
}

function findClaims(input: PlanInput): Claim[] {
  const { desired, record, observed, request } = input;
  const named = namedHost(input);
  if (!named && request.kind !== 'clusterfile' && request.kind !== 'observe') return [];
  const listed = new Set(desired.hosts.map(({ address }) => address));
  return [...observed.hosts].flatMap(([address, probe]) => {
    // At an address that stays, a missing node address may be an interface that is down. Only the operator can say.
    if (!isLoggedIn(probe) || (record.hosts.has(address) && address !== named)) return [];
    const { ca, nodeName, hostname, addresses } = probe.facts;
    const name = nodeName ?? hostname.toLowerCase();
    const host = [...record.hosts.values()].find((each) => each.name === name && isInService(each));
    if (!host || ca === undefined || ca !== host.ca || addresses.includes(host.nodeAddress)) return [];
    const keepsItsEntry = listed.has(host.address) && !hasOtherKey(observed.hosts.get(host.address));
    const isClaim = record.hosts.has(address) ? host.address === address : !keepsItsEntry;
    return isClaim ? [{ host, address, probe }] : [];
  });
}

function checkClaim(claim: Claim, all: readonly Claim[], input: PlanInput): Problem | undefined {
  const { host, address, probe } = claim;
  const { record, desired, request } = input;
  const clone = (why: string): Problem => ({
    code: 'clone',
    message: `The machine at ${address} has ${host.name}'s files, but is taken for a clone of it: ${why}.`,
    next: advice`Switch the clone off, and list ${host.name} at its own address. For a blank machine in its place, run: ${muster('node replace', host.name, '--with', 'ADDRESS')}`,
  });
  const twin = all.find((other) => other !== claim && other.host === host);
  if (twin) return clone(`so has the one at ${twin.address}`);
  if (probe.facts.machineId !== host.machineId) return clone('it has another machine ID');

  const old = address === host.address ? undefined : input.observed.hosts.get(host.address);
  if (isLoggedIn(old) && (old.facts.nodeName ?? host.name) === host.name && old.facts.ca === host.ca)
    return clone(`${host.name} still answers at ${host.address}`);
  if (mayStillRun(old) && !request.force?.includes(address)) {
    return {
      code: 'clone',
      message: `The machine at ${address} may be a clone of ${host.name}, because a machine that cannot be identified still answers at ${host.address}.`,
      next: advice`If that one is not ${host.name}, run: ${muster('node move', host.name, '--to', address, '--force')}`,
    };
  }
  if (![probe.hostKey, ''].includes(host.hostKey) && !request.acceptedKeys?.includes(address)) {
    return {
      code: 'host-key-changed',
      message: `The machine at ${address} has ${host.name}'s files and machine ID, but another host key.`,
      next: `If it is ${host.name}, and has made itself a new key, add: --accept-new-host-key ${address}`,
    };
  }

  if (hostOf(desired.controlPlaneEndpoint) === host.nodeAddress) {
    const message = `${host.name} has lost ${host.nodeAddress}, which the Clusterfile still has as controlPlaneEndpoint.`;
    const next =
      "Set that to the new address, or delete it to use muster's balancers. Then run the same command again.";
    return { code: 'is-endpoint', message, next };
  }

  const nodeAddress = newNodeAddress(claim, input);
  if (nodeAddress === undefined) {
    const { nodeSubnet } = desired.settings;
    const message = `${host.name} has lost ${host.nodeAddress}, and has no address ${nodeSubnet ? `in ${nodeSubnet}` : 'of the same IP version'}.`;
    return { code: 'no-node-address', message, next: 'Check its interfaces, and nodeSubnet in Settings.' };
  }
  const owner = [...record.hosts.values()].find(
    (other) =>
      other !== host &&
      other.phase !== 'tombstone' &&
      [other.nodeAddress, other.movedFrom].flat().includes(nodeAddress),
  );
  return owner && addressTaken(host.name, nodeAddress, owner.name);
}

/** A moved kubelet may go on renewing its lease, so only the old address tells whether the original is still there. */
function mayStillRun(old: HostProbe | undefined): boolean {
  if (!old || isLoggedIn(old) || hasOtherKey(old)) return false;
  return old.failure === 'unreachable' || old.failure === 'unresolved' ? old.peerProbe?.reached === true : true;
}

function hasOtherKey(probe: HostProbe | undefined): boolean {
  return !isLoggedIn(probe) && probe?.failure === 'host-key-changed';
}

function newNodeAddress({ host, address, probe }: Claim, { desired }: PlanInput): string | undefined {
  const { nodeSubnet } = desired.settings;
  const usable = probe.facts.addresses
    .filter((each) => each.includes(':') === host.nodeAddress.includes(':'))
    .filter((each) => nodeSubnet === undefined || inSubnet(each, nodeSubnet));
  return usable.includes(address) ? address : usable[0];
}

/** Hosts that have swapped addresses look reinstalled, and the advice for that would be wrong. */
function findTakenAddresses({ entries }: Inventory): Blocked[] {
  const absent = entries.filter(({ recorded, access }) => recorded && isInService(recorded) && access !== 'logged-in');
  return entries.flatMap(({ address, name, recorded, probe }) => {
    const key = isLoggedIn(probe) ? probe.hostKey : probe?.offeredKey;
    if (!recorded || key === undefined || key === recorded.hostKey) return [];
    const found = absent.find((other) => other.recorded?.hostKey === key);
    return found ? [{ host: address, ...addressTaken(found.name, address, name) }] : [];
  });
}
