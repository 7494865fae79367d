import type { DesiredHost } from '../../model/desired.js';
import { ENCRYPTION_FLAG, modeOf } from '../../model/encryption.js';
import { hooksFor } from '../../model/hook.js';
import { apiServerArgument } from '../../model/kubeadm.js';
import type { Login } from '../../model/login.js';
import { isLoggedIn, type ProbeSuccess } from '../../model/observed.js';
import { type HostRecord, isInService, type RecordChange, type RecordFields } from '../../model/record.js';
import { isSameJson } from '../../util/equal.js';
import { findMoves, followMoves } from '../move/find-moves.js';
import type { PlanInput } from '../plan-input.js';
import { checkNotClone } from '../safety/clones.js';
import { learnFolders } from '../safety/wipe-scope.js';
import { learnRegistry } from '../software/registry-contents.js';
import { isInOtherCluster, isRecordedMachine, ownMember } from './match-hosts.js';

/**
 * The changes to the record that need no step: a new password or port, an accepted key, a folder that a host has begun
 * to use, a host that the Clusterfile lists under another address, and the failure of a host that it no longer lists.
 */
export function recordUpdates(input: PlanInput): RecordChange {
  const { desired, record } = input;
  const listed = new Map(desired.hosts.map((host) => [host.address, host]));
  const changes = findAddressChanges(input, listed);
  const moves = findMoves(input);
  const put = [...record.hosts.values()].flatMap((host) => {
    const found = moves.get(host.address) ?? { ...host, address: changes.get(host.address) ?? host.address };
    const fresh = refreshHost(found, listed, input);
    return isSameJson(fresh, host) ? [] : [fresh];
  });
  const { identity } = record;
  const version = input.observed.api?.version ?? identity?.version;
  const fields = identity && version && version !== identity.version ? { identity: { ...identity, version } } : {};
  const registry = followMoves(learnRegistry(input), moves);
  return {
    fields: { ...fields, ...(!isSameJson(registry, record.registry) && { registry }), ...learnEncryption(input) },
    put,
    drop: [...changes.keys(), ...moves.keys()],
  };
}

/** A record that is older than the encryption would have the next rollout take the API servers' key away. */
function learnEncryption({ desired, record, observed }: PlanInput): RecordFields {
  if (record.encryption || !record.identity || record.restore) return {};
  if (apiServerArgument(desired.kubeadm, ENCRYPTION_FLAG) !== undefined) return {};
  const encrypts = [...record.hosts.values()].filter(isInService).some((host) => {
    const probe = observed.hosts.get(host.address);
    return isLoggedIn(probe) && probe.facts.ca === host.ca && modeOf(probe.facts.encryption) === 'writes';
  });
  return encrypts ? { encryption: 'partial' } : {};
}

/** A host that the Clusterfile lists by a new name or address is still one host, not one to remove and one to join. */
function findAddressChanges(
  { record, observed }: PlanInput,
  listed: ReadonlyMap<string, DesiredHost>,
): Map<string, string> {
  const unlisted = [...record.hosts.values()].filter(({ address }) => !listed.has(address));
  const changes = new Map<string, string>();
  for (const [address, probe] of observed.hosts) {
    if (record.hosts.has(address) || !isLoggedIn(probe) || probe.facts.ca === undefined) continue;
    const { addresses } = probe.facts;
    const old = unlisted.find((host) => isRecordedMachine(host, probe) && addresses.includes(host.nodeAddress));
    if (old) changes.set(old.address, address);
  }
  return changes;
}

function refreshHost(host: HostRecord, listed: ReadonlyMap<string, DesiredHost>, input: PlanInput): HostRecord {
  const { record, observed, request } = input;
  const entry = listed.get(host.address);
  const probe = observed.hosts.get(host.address);
  const accepted = request.acceptedKeys?.includes(host.address) ?? false;
  const confirmed =
    isLoggedIn(probe) && (isRecordedMachine(host, probe) || (accepted && hasSameDisk(host, probe))) ? probe : undefined;
  const member = ownMember(host, observed.etcd?.members ?? []);
  const keepsFailure = entry !== undefined && !request.rejoin?.includes(host.address);
  const keepsHooks =
    request.kind !== 'clusterfile' || hooksFor(input.desired.settings, 'after-join', host.role).length > 0;
  const keepsPlace = entry?.role === 'spare' && !request.rejoin?.includes(host.standsInFor ?? '');

  return {
    ...host,
    ...(confirmed &&
      !isInOtherCluster(host, confirmed.facts, record) &&
      !checkNotClone(host, confirmed.facts, record) &&
      learnFrom(confirmed, host)),
    ...(member && { memberId: member.id, peerUrls: member.peerUrls }),
    logins: confirmed ? [confirmed.login] : loginsToKeep(host, entry),
    hooksDue: keepsHooks ? host.hooksDue : undefined,
    failure: keepsFailure ? host.failure : undefined,
    standsInFor: keepsPlace ? host.standsInFor : undefined,
  };
}

function learnFrom({ hostKey, facts }: ProbeSuccess, host: HostRecord): Partial<HostRecord> {
  // A host that was reset by hand may run somebody else's kubelet or etcd.
  const folders = facts.ca === undefined ? {} : learnFolders(host, facts.folders);
  return { hostKey, machineId: facts.machineId, balancer: facts.balancer?.masters ?? host.balancer, ...folders };
}

/** Only its host key or its machine ID has been regenerated. */
function hasSameDisk(host: HostRecord, { facts }: ProbeSuccess): boolean {
  const isOurs = facts.ca !== undefined && facts.ca === host.ca;
  return isOurs && (facts.machineId === host.machineId || facts.hostname.toLowerCase() === host.name);
}

/** The login that last worked, the Clusterfile's, and one more, since this file may be older than an earlier one. */
function loginsToKeep({ logins }: HostRecord, entry: DesiredHost | undefined): readonly Login[] {
  return entry ? distinct([...logins.slice(0, 1), entry.login, ...logins.slice(1)]).slice(0, 3) : logins;
}

function distinct(logins: readonly Login[]): Login[] {
  return logins.filter((login, index) => logins.findIndex((each) => isSameJson(each, login)) === index);
}
