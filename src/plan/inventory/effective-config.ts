import type { DesiredCluster } from '../../model/desired.js';
import { withSans } from '../../model/kubeadm.js';
import type { ClusterRecord } from '../../model/record.js';

/** The Clusterfile, whose certificates also name its `apiVip` and what `cert --alt-names` has added. */
export function effectiveConfig(desired: DesiredCluster, { altNames = [] }: ClusterRecord): DesiredCluster {
  const { apiVip } = desired.settings;
  const names = apiVip ? [...altNames, apiVip.address] : altNames;
  if (names.length === 0) return desired;
  return {
    ...desired,
    kubeadm: withSans(desired.kubeadm, names),
    userKubeadm: withSans(desired.userKubeadm, names),
  };
}
