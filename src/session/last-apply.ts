import { createHash } from 'node:crypto';
import type { Author } from '../model/author.js';
import type { DesiredCluster } from '../model/desired.js';
import type { ClusterRecord } from '../model/record.js';
import { findUnnotedRun } from '../plan/failover/foreign-apply.js';

/** The record's `lastApply` after an apply by this author. An apply that changes nothing keeps the old value. */
export function nextLastApply(
  record: ClusterRecord,
  desired: DesiredCluster,
  author: Author,
): ClusterRecord['lastApply'] {
  const digest = watchDigest(desired, record.lineage);
  return record.lastApply?.digest === digest && !findUnnotedRun(record) ? record.lastApply : { ...author, digest };
}

/** A digest of everything that `watch` takes from a Clusterfile. It is shared, so it leaves out the logins. */
export function watchDigest({ hosts, settings }: DesiredCluster, lineage: string): string {
  const roles = hosts.map(({ address, role }) => `${address} ${role}`).sort();
  const { failover, nodeDownPodDeletionPolicy, nodeDownVolumeDrivers, hooks, files } = settings;
  const watched = [lineage, roles, Object.entries(failover).sort(), nodeDownPodDeletionPolicy, nodeDownVolumeDrivers];
  const groups = hosts.flatMap(({ address, labels, taints, kubelet }) =>
    (labels ?? taints ?? kubelet) ? JSON.stringify([address, labels, taints, kubelet]) : [],
  );
  // Without hooks, files and what groups give, the digest is the one that earlier releases recorded.
  return createHash('sha256')
    .update(JSON.stringify([...watched, ...(hooks ?? []), ...(files ?? []), ...groups.sort()]))
    .digest('hex');
}
