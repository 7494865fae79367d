import { parseSubnet } from '../../util/address.js';
import type { PlanInput } from '../plan-input.js';

/** The pod and service ranges, two of each in a dual-stack cluster. Those of an imported cluster are on record. */
export function clusterRanges({ desired, record }: PlanInput): string[] {
  const networking = (record.identity?.networking ?? desired.kubeadm.cluster.networking ?? {}) as {
    podSubnet?: string;
    serviceSubnet?: string;
  };
  return [networking.podSubnet, networking.serviceSubnet]
    .flatMap((list) => list?.split(',') ?? [])
    .flatMap((text) => parseSubnet(text.trim()) ?? [])
    .map(({ address, prefix }) => `${address}/${prefix}`);
}
