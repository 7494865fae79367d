import { advice, muster } from '../model/advice.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { Clients } from '../observe/clients.js';
import type { BackupSource } from '../state/backup.js';

/** etcd's snapshot, with the keys that make its content usable. */
export async function takeBackup(
  clients: Clients,
  { name, identity, hosts, documents }: ClusterRecord,
): Promise<BackupSource> {
  if (!identity || identity.externalEtcd) {
    const message = identity ? "This cluster's etcd is external." : `${name} has not been created.`;
    throw new OperatorError({
      code: 'no-etcd',
      message,
      next: identity ? 'Back it up where it runs.' : advice`Run: ${muster('apply')}`,
    });
  }
  const { master } = await clients.kube.access();
  const [files, version] = await Promise.all([
    (await clients.connect(master)).etcd.readBackupFiles(),
    clients.kube.version(),
  ]);
  const takenAt = new Date(clients.clock.now()).toISOString();
  const nodes = [...hosts.values()].map((host) => host.name);
  return {
    header: { cluster: name, ca: identity.ca, version, takenAt, nodes, documents, files },
    snapshot: await clients.etcd.snapshot(),
  };
}
