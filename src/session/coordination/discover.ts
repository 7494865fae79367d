import type { DesiredCluster } from '../../model/desired.js';
import type { ProbeSuccess } from '../../model/observed.js';
import { messageOf, Refusal } from '../../model/problem.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { ClusterCopyData } from '../../state/cluster-copy-format.js';
import type { Connections } from '../connections.js';

/** With no record, asks the listed masters whether one of them has a cluster, and that cluster for its copy. */
export async function findShared(
  connections: Connections,
  desired: DesiredCluster,
  empty: ClusterRecord,
): Promise<ClusterCopyData | undefined> {
  const { clients, targets } = connections;
  const failures: string[] = [];
  const ask = async (address: string): Promise<ClusterCopyData | undefined> => {
    const machine = await clients.connect(targets.of(address));
    const facts = await machine.inspect(desired.kubeadm, false);
    targets.pins.set(address, machine.hostKey);
    const record = provisionalRecord(empty, address, { facts, hostKey: machine.hostKey, login: machine.login });
    if (!record) throw new Error(`${address} is no master`);
    try {
      return (await connections.clientsFor(record).kube.coordination.readState()).value;
    } catch (error) {
      failures.push(`${address}: ${messageOf(error)}`);
      throw error;
    }
  };
  const masters = desired.hosts.filter(({ role }) => role === 'master');
  try {
    return await Promise.any(masters.map(({ address }) => ask(address)));
  } catch {
    if (failures.length > 0) throw unreadRecord(failures);
    // No master of any cluster answered. The planner begins none until it has seen every listed master blank.
    return undefined;
  }
}

function unreadRecord(failures: readonly string[]): Refusal {
  return new Refusal({
    code: 'unrecorded-cluster',
    message: [
      'A listed master is in a cluster of which there is no record here. Whether that cluster holds one is unknown, because its API does not answer.',
      ...failures.toSorted(),
    ].join('\n'),
    next: 'Get its API server running, and run this again. If that cluster is not wanted, run on each of its hosts: kubeadm reset',
  });
}

/** Just enough of a record to reach the API, if it was a master that answered. */
export function provisionalRecord(
  empty: ClusterRecord,
  address: string,
  { facts, hostKey, login }: ProbeSuccess,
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
