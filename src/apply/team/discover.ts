import type { DesiredCluster } from '../../model/desired.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { Targets } from '../../observe/targets.js';
import type { World } from '../../observe/world.js';

/**
 * With no record, asks the listed masters whether one of them has a cluster. Returns just enough of a record to reach
 * that cluster's API, where the real one may be.
 */
export async function discover(
  world: Pick<World, 'reach'>,
  targets: Targets,
  desired: DesiredCluster,
  empty: ClusterRecord,
): Promise<ClusterRecord | undefined> {
  const ask = async (address: string): Promise<ClusterRecord> => {
    const machine = await world.reach(targets.of(address));
    const { ca, apiServer, hostname: name, machineId } = await machine.inspect(desired.kubeadm, false);
    targets.pins.set(address, machine.hostKey);
    if (ca === undefined || !apiServer) throw new Error(`${address} is no master`);
    const { login, hostKey } = machine;
    const host: HostRecord = {
      address,
      role: 'master',
      phase: 'joined',
      logins: [login],
      hostKey,
      machineId,
      name,
      nodeAddress: apiServer.address,
      ca,
    };
    const identity = { ca, version: apiServer.version, apiPort: apiServer.port, externalEtcd: false };
    return { ...empty, identity, hosts: new Map([[address, host]]) };
  };
  const masters = desired.hosts.filter(({ role }) => role === 'master');
  return Promise.any(masters.map(({ address }) => ask(address))).catch(() => undefined);
}
