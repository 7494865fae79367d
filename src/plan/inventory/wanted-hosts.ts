import { type DesiredCluster, withoutAddresses } from '../../model/desired.js';
import { type ClusterRecord, type HostRecord, isForcedOut, type NodeRole } from '../../model/record.js';
import type { PlanInput } from '../plan-input.js';

export interface WantedHost {
  readonly role: NodeRole;
  readonly standsInFor?: string;
}

/** The Clusterfile's masters and workers, with a spare in the place of each host that has failed over. */
export function wantedHosts({ desired, record, request }: Omit<PlanInput, 'observed'>): Map<string, WantedHost> {
  const listed = new Map<string, WantedHost>();
  const spares = new Set<string>();
  for (const { address, role } of desired.hosts) {
    if (role === 'master' || role === 'node') listed.set(address, { role });
    if (role === 'spare') spares.add(address);
  }

  const isCovered = (failed: string): boolean => listed.has(failed) && !request.rejoin?.includes(failed);
  const standIns = sparesInUse(record);
  const failover = request.kind === 'failover' ? request : undefined;
  // When a stand-in fails, the next spare takes over the same place.
  if (failover?.spare) standIns.set(failover.spare, record.hosts.get(failover.failed)?.standsInFor ?? failover.failed);

  const wanted = new Map(listed);
  for (const [spare, failed] of standIns) {
    const role = record.hosts.get(spare)?.role ?? listed.get(failed)?.role;
    if (!role || !spares.has(spare) || !isCovered(failed)) continue;
    wanted.set(spare, { role, standsInFor: failed });
    const original = record.hosts.get(failed);
    if (!original || isForcedOut(original)) wanted.delete(failed);
  }
  if (failover && request.force?.includes(failover.failed)) wanted.delete(failover.failed);
  return wanted;
}

/** From each spare's address to that of the host that it stands in for. */
export function sparesInUse(record: ClusterRecord): Map<string, string> {
  const standIns = [...record.hosts.values()].filter((host) => !isForcedOut(host));
  return new Map(standIns.flatMap(({ address, standsInFor }) => (standsInFor ? [[address, standsInFor]] : [])));
}

/** The Clusterfile, with these recorded hosts listed as they were when they joined. */
export function withHostsListed(desired: DesiredCluster, hosts: readonly HostRecord[]): DesiredCluster {
  const others = withoutAddresses(
    desired,
    hosts.map(({ address }) => address),
  ).hosts;
  const listed = hosts.map(({ address, role, logins }) => ({
    address,
    role,
    roles: [role],
    login: logins[0] ?? {},
    env: {},
  }));
  return { ...desired, hosts: [...others, ...listed] };
}
