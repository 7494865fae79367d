import type { DesiredCluster } from '../../model/desired.js';
import type { Answer } from '../../model/live.js';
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
    const facts = await machine.inspect(desired.kubeadm, false);
    targets.pins.set(address, machine.hostKey);
    const record = provisionalRecord(empty, address, { facts, hostKey: machine.hostKey, login: machine.login });
    if (!record) throw new Error(`${address} is no master`);
    return record;
  };
  const masters = desired.hosts.filter(({ role }) => role === 'master');
  return Promise.any(masters.map(({ address }) => ask(address))).catch(() => undefined);
}

/** A record of one master, if that is what answered. */
export function provisionalRecord(
  empty: ClusterRecord,
  address: string,
  { facts, hostKey, login }: Answer,
): ClusterRecord | undefined {
  const { ca, apiServer, hostname: name, machineId } = facts;
  if (ca === undefined || !apiServer) return undefined;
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
}
