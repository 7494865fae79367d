import { isInMaintenance } from '../../model/downtime.js';
import type { Observed } from '../../model/observed.js';
import { type ClusterRecord, type HostRecord, isInService } from '../../model/record.js';
import { formatList } from '../../util/words.js';
import { ownMember } from '../inventory/match-hosts.js';
import { formatHealthyVoters, hasQuorumWithout } from './quorum.js';

export interface Absence {
  /** Addresses of the masters that go down. */
  readonly going: readonly string[];
  /** Addresses of those that will serve by then, whatever they do now. */
  readonly back?: readonly string[];
}

export interface Dependence {
  /** A phrase, such as `etcd would have no quorum (healthy 1/3)`. */
  readonly why: string;
  /** The other masters that cannot be counted on. With none, the cluster is simply too small. */
  readonly missing: readonly HostRecord[];
}

/** Why the API cannot do without some masters. One in maintenance may be switched off at any time, so it counts as down. */
export function findDependence(
  record: ClusterRecord,
  { etcd, readyApiServers }: Pick<Observed, 'etcd' | 'readyApiServers'>,
  { going, back = [] }: Absence,
): Dependence | undefined {
  const members = etcd?.members ?? [];
  const masters = [...record.hosts.values()].filter(({ role, phase }) => role === 'master' && phase !== 'tombstone');
  const mayCount = (host: HostRecord): boolean => !going.includes(host.address) && !isInMaintenance(host);
  const votes = (host: HostRecord): boolean =>
    mayCount(host) && (back.includes(host.address) || ownMember(host, members)?.healthy !== false);
  const serves = (host: HostRecord): boolean =>
    votes(host) &&
    isInService(host) &&
    (back.includes(host.address) || (readyApiServers?.includes(host.address) ?? true));

  const left = members.map((member) => {
    const host = masters.find((each) => ownMember(each, members) === member);
    return host ? { ...member, healthy: votes(host) } : member;
  });
  const missing = masters.filter((host) => !going.includes(host.address) && !serves(host));
  const causes = missing.map((host) => `${host.name} is ${isInMaintenance(host) ? 'in maintenance' : 'down'}`);
  const because = causes.length > 0 ? `, since ${formatList(causes)}` : '';
  if (etcd && !hasQuorumWithout(left, undefined))
    return { why: `etcd would have no quorum (healthy ${formatHealthyVoters(left)})${because}`, missing };
  return masters.some(serves) ? undefined : { why: `no API server would be left${because}`, missing };
}
