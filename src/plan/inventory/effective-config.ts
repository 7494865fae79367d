import type { DesiredCluster } from '../../model/desired.js';
import { withSans } from '../../model/kubeadm.js';
import type { ClusterRecord } from '../../model/record.js';

/** The Clusterfile, with the names that `cert --alt-names` has added to it. */
export function effectiveConfig(desired: DesiredCluster, { altNames = [] }: ClusterRecord): DesiredCluster {
  if (altNames.length === 0) return desired;
  return {
    ...desired,
    kubeadm: withSans(desired.kubeadm, altNames),
    userKubeadm: withSans(desired.userKubeadm, altNames),
  };
}
