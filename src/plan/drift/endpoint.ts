import type { WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';

/** A worker that was out of reach when the masters changed still has the old list in its balancer. */
export function repairBalancer(host: WorkingHost, { balancers, etcd }: Projection): void {
  balancers.updateWorker(host, etcd.settled);
}

/** In an imported cluster, a master may resolve the API's name to another master that has since left. */
export function repairApiAddress(host: WorkingHost, { balancers, etcd }: Projection): void {
  balancers.updateMaster(host, etcd.settled);
}
