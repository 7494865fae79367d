import { createHash } from 'node:crypto';
import type { DesiredCluster } from '../model/desired.js';
import type { Author, ClusterRecord } from '../model/record.js';
import { findUnnotedRun } from '../plan/failover/foreign-apply.js';

/** What the record is to say of an apply by this author. One that changes nothing leaves the record as it is. */
export function nextLastApply(
  record: ClusterRecord,
  desired: DesiredCluster,
  author: Author,
): ClusterRecord['lastApply'] {
  const digest = watchDigest(desired, record.lineage);
  return record.lastApply?.digest === digest && !findUnnotedRun(record) ? record.lastApply : { ...author, digest };
}

/** Of all that `watch` takes from a Clusterfile. It is shared, so it leaves out the logins. */
export function watchDigest({ hosts, settings }: DesiredCluster, lineage: string): string {
  const roles = hosts.map(({ address, role }) => `${address} ${role}`).sort();
  const { failover, nodeDownPodDeletionPolicy, nodeDownVolumeDrivers } = settings;
  const watched = [lineage, roles, Object.entries(failover).sort(), nodeDownPodDeletionPolicy, nodeDownVolumeDrivers];
  return createHash('sha256').update(JSON.stringify(watched)).digest('hex');
}
