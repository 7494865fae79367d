import type { DesiredCluster } from '../../model/desired.js';
import type { Answer } from '../../model/live.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { MirrorData } from '../../state/mirror.js';
import type { Line } from '../line.js';

/** With no record, asks the listed masters whether one of them has a cluster, and that cluster for its copy. */
export async function findShared(
  line: Line,
  desired: DesiredCluster,
  empty: ClusterRecord,
): Promise<MirrorData | undefined> {
  const { world, targets } = line;
  const ask = async (address: string): Promise<ClusterRecord> => {
    const machine = await world.reach(targets.of(address));
    const facts = await machine.inspect(desired.kubeadm, false);
    targets.pins.set(address, machine.hostKey);
    const record = provisionalRecord(empty, address, { facts, hostKey: machine.hostKey, login: machine.login });
    if (!record) throw new Error(`${address} is no master`);
    return record;
  };
  const masters = desired.hosts.filter(({ role }) => role === 'master');
  try {
    const found = await Promise.any(masters.map(({ address }) => ask(address)));
    return (await line.worldOf(found).kube.shared.readState()).value;
  } catch {
    // Whatever those hosts have, the planner begins no cluster on them until it has seen them blank.
    return undefined;
  }
}

/** Just enough of a record to reach the API, if it was a master that answered. */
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
