import type { DesiredCluster } from '../../model/desired.js';
import { withSans } from '../../model/kubeadm.js';
import type { ClusterRecord, InstalledImages } from '../../model/record.js';

/** The Clusterfile, with what its images and `cert --alt-names` add to it. */
export function effectiveConfig(
  desired: DesiredCluster,
  { altNames = [] }: ClusterRecord,
  images: InstalledImages | undefined,
): DesiredCluster {
  const lvscare = desired.settings.balancerImageIsChosen ? undefined : images?.lvscare;
  if (!lvscare && altNames.length === 0) return desired;
  return {
    ...desired,
    kubeadm: withSans(desired.kubeadm, altNames),
    userKubeadm: withSans(desired.userKubeadm, altNames),
    ...(lvscare && { vip: lvscare.vip, settings: { ...desired.settings, balancerImage: lvscare.image } }),
  };
}
