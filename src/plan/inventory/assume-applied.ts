import { ENCRYPTION_CONFIG } from '../../model/encryption.js';
import type { DesiredCluster } from '../../model/desired.js';
import { filesFor } from '../../model/files.js';
import { groupOf, ownedMarks } from '../../model/group.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { ObservedNode } from '../../model/observed.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';

// Only the hosts and Nodes know what they have of their groups. Offline, they are taken to match the last Clusterfile.

export function assumeGroupFacts(host: HostRecord, applied: DesiredCluster, record: ClusterRecord): Partial<HostFacts> {
  const group = groupOf(applied, host);
  const files = filesFor(applied.settings, group).map(({ path, restart, sha256, mode, owner }) => {
    const [user = '', ownerGroup = ''] = owner.split(':');
    return { path, restart, hasOriginal: false, found: { sha256, mode, user: [user], group: [ownerGroup] } };
  });
  const config = { keyName: '', writes: record.encryption === 'complete' };
  const encryption = record.encryption && host.role === 'master' ? { flag: ENCRYPTION_CONFIG, config } : undefined;
  return { files, groupKubelet: group.kubelet, encryption };
}

export function assumeMarks(
  host: HostRecord,
  applied: DesiredCluster,
): Pick<ObservedNode, 'labels' | 'taints' | 'owned'> {
  const { labels, taints } = groupOf(applied, host);
  return { labels, taints, owned: ownedMarks({ labels, taints }) };
}
