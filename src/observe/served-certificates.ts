import type { Machine } from '../host/machine.js';
import type { Certificate } from '../model/host-facts.js';
import type { ClusterRecord, HostRecord } from '../model/record.js';
import { loopbackFor } from '../util/address.js';

export const SERVED_BY_API = 'served by the API server';
export const SERVED_BY_ETCD = 'served by etcd';

/** The certificates that a master's servers present. A server that is not running is left out. */
export async function observeServed(
  machine: Machine,
  host: HostRecord,
  { identity }: ClusterRecord,
): Promise<Certificate[]> {
  if (host.role !== 'master' || !identity) return [];
  const served = await Promise.all([
    machine.certificates.served(SERVED_BY_API, host.nodeAddress, identity.apiPort),
    identity.externalEtcd
      ? undefined
      : machine.certificates.served(SERVED_BY_ETCD, loopbackFor(host.nodeAddress), 2379),
  ]);
  return served.filter((each) => each !== undefined);
}
