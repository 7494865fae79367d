import type { DesiredCluster } from '../../model/desired.js';
import type { ProbeSuccess } from '../../model/observed.js';
import { messageOf, Refusal } from '../../model/problem.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import type { ClusterCopyData } from '../../state/cluster-copy-format.js';
import type { Connections } from '../connections.js';

/** Without a local record, fetches the copy from the cluster that a listed master is in, if there is one. */
export async function findClusterCopy(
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
    if (!record) throw new Error(`${address} is not a master`);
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
    // No listed master is in a cluster, or none answered. The planner creates a cluster only if it sees them all blank.
    return undefined;
  }
}

/**
 * A teammate may have moved every master since our record was written, which then knows no way to the cluster's copy.
 * This asks the listed masters that have a recorded master's key and already serve at their new address.
 */
export async function findMovedCopy(
  connections: Connections,
  desired: DesiredCluster,
  record: ClusterRecord,
): Promise<ClusterCopyData | undefined> {
  const { clients, targets } = connections;
  const listed = desired.hosts.filter(({ role }) => role === 'master').map(({ address }) => address);
  if (listed.some((address) => record.hosts.has(address))) return undefined;
  const ask = async (address: string): Promise<ClusterCopyData | undefined> => {
    const machine = await clients.connect(targets.of(address));
    const { hostKey, login } = machine;
    const facts = await machine.inspect(desired.kubeadm, false);
    const isOurs = [...record.hosts.values()].some((host) => host.hostKey === hostKey && host.ca === facts.ca);
    const serves = isOurs && facts.addresses.includes(facts.apiServer?.address ?? '');
    const provisional = serves ? provisionalRecord(record, address, { facts, hostKey, login }) : undefined;
    if (!provisional) throw new Error(`${address} is not a master that has moved`);
    return (await connections.clientsFor(provisional).kube.coordination.readState()).value;
  };
  return Promise.any(listed.map(ask)).catch(() => undefined);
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

/** A minimal record for reaching the API through this host. It is undefined unless the host is a master. */
export function provisionalRecord(
  empty: ClusterRecord,
  address: string,
  { facts, hostKey, login }: ProbeSuccess,
): ClusterRecord | undefined {
  const { ca, caHistory, apiServer, hostname: name, machineId } = facts;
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
  const identity = { ca, caHistory, version: apiServer.version, apiPort: apiServer.port, externalEtcd: false };
  return { ...empty, identity, hosts: new Map([[address, host]]) };
}
