import { advice, muster } from '../model/advice.js';
import { messageOf, OperatorError, problemOf } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import { SshError } from '../model/shell.js';
import type { Clients } from '../observe/clients.js';
import { HttpTimeout } from '../ssh/tunnel/https.js';
import type { BackupSource } from '../state/backup.js';

const ATTEMPTS = 3;

/** Gives `save` a backup. If its member or master fails on the way, it starts again with another. */
export async function withBackup<Result>(
  clients: Clients,
  record: ClusterRecord,
  save: (source: BackupSource) => Promise<Result>,
  onRetry: (why: string) => void = () => {},
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await save(await takeBackup(clients, record));
    } catch (error) {
      const isMembers =
        error instanceof SshError || error instanceof HttpTimeout || problemOf(error).code === 'bad-snapshot';
      if (!isMembers || attempt === ATTEMPTS) throw error;
      onRetry(`${messageOf(error)} Trying another member.`);
      clients.etcd.reroute();
      clients.kube.reroute();
    }
  }
}

/** etcd's snapshot, with the keys that make its content usable. */
export async function takeBackup(
  clients: Clients,
  { name, identity, hosts, caRotation, documents, encryption }: ClusterRecord,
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
    (await clients.connect(master)).etcd.readBackupFiles(caRotation !== undefined),
    clients.kube.version(),
  ]);
  const takenAt = new Date(clients.clock.now()).toISOString();
  const nodes = [...hosts.values()].map((host) => host.name);
  const cordoned = [...hosts.values()].filter(({ removal }) => removal?.ourCordon).map((host) => host.name);
  return {
    header: { cluster: name, ca: identity.ca, version, takenAt, nodes, cordoned, documents, encryption, files },
    snapshot: await clients.etcd.snapshot(),
  };
}
