import { randomBytes } from 'node:crypto';
import type { Downloads } from '../download/downloads.js';
import type { RegistryOptions } from '../image/registry/options.js';
import type { DesiredCluster } from '../model/desired.js';
import type { RunHeader } from '../model/event.js';
import type { LockHolder } from '../model/lock-holder.js';
import type { ClusterRecord, RecordStore } from '../model/record.js';
import type { Clients } from '../observe/clients.js';
import type { SshTargets } from '../observe/ssh-targets.js';
import { decodeClusterCopy } from '../state/cluster-copy-format.js';
import type { ClusterFolder } from '../state/folder.js';
import { compareCopies } from '../state/lineage.js';
import { once } from '../util/once.js';
import { type ConnectionOptions, openConnections } from './connections.js';
import { ClusterCopy, type Trust } from './coordination/cluster-copy.js';
import { Coordinator } from './coordination/coordinator.js';
import { findClusterCopy, findMovedCopy } from './coordination/discover.js';
import { LazyImageStore } from './images.js';
import { SessionRecordStore } from './record-store.js';
import { withBackup } from './take-backup.js';

export type { ConnectionOptions };

/** One open cluster. Anyone may observe it, and the holder of the lock may change it. */
export interface Session {
  readonly desired: DesiredCluster;
  readonly store: RecordStore;
  readonly targets: SshTargets;
  readonly clients: Clients;
  readonly parallel: number;
  /** Saves an encrypted backup of etcd in the cluster's state folder, and returns its path. */
  readonly saveSnapshot: () => Promise<string>;
  readonly images: LazyImageStore;
  /** Loaded only when something is downloaded. */
  readonly downloads: () => Promise<Downloads>;
  readonly coordinator: Coordinator;
}

export interface OpenSession extends Session {
  /** Ends every wait and connection. A job that is running on a host runs on, and the next run finds it. */
  abandon(): void;
  close(): Promise<void>;
}

export interface OpenSessionOptions {
  readonly connection: ConnectionOptions;
  /** The run that holds the state folder's lock. Without one, the session is read-only. */
  readonly writer?: Writer;
  readonly trust?: Trust;
  /** The cluster's copy of the record is read while the cluster is observed, not before. For a read-only session. */
  readonly syncsMeanwhile?: boolean;
  readonly registries?: RegistryOptions;
  readonly note: (text: string) => void;
  /** How the hosts are reached. The default is SSH. */
  readonly connect?: typeof openConnections;
}

export interface Writer extends RunHeader {
  readonly givesWay?: boolean;
  /** The ID of the saved plan that it runs. */
  readonly plan?: string;
  readonly onStep?: (step: string | undefined) => void;
}

/** The session's record is the newer of the local one and the cluster's, and a writer holds the cluster's lock. */
export async function openSession(
  folder: ClusterFolder,
  known: { readonly desired: DesiredCluster; readonly record: ClusterRecord },
  { connection, writer, trust, syncsMeanwhile, registries, note, connect = openConnections }: OpenSessionOptions,
): Promise<OpenSession> {
  const { desired } = known;
  const { store, holder } = await openRecordStore(folder, known.record, writer);
  const record = (): ClusterRecord => store.record;
  const connections = await connect(connection, await folder.readPins(), record);
  const { clients, targets, abandon } = connections;
  const cipher = await folder.findCipher();
  const clusterCopy = new ClusterCopy(clients.kube.coordination, clients.clock, cipher, record);
  const coordinator = new Coordinator({
    clients,
    targets,
    clusterCopy,
    store,
    holder,
    trust,
    note,
    onStep: writer?.onStep,
  });

  const close = async (): Promise<void> => {
    try {
      await store.close();
      const warning = await connections.runFinalRequest(() => coordinator.release());
      if (warning !== undefined) note(warning);
      await folder.writePins(targets.pins);
    } finally {
      connections.close();
    }
  };

  try {
    targets.list(desired);
    connections.preconnect();
    // A teammate with no local record gets it from the cluster that the listed masters are in.
    const shared =
      record().identity || record().hosts.size > 0 ? undefined : await findClusterCopy(connections, desired, record());
    const theirs = shared && decodeClusterCopy(shared, cipher, record());
    if (theirs?.name === desired.name) await store.replaceWith(theirs);
    const moved = record().identity && !theirs ? await findMovedCopy(connections, desired, record()) : undefined;
    const later = moved && decodeClusterCopy(moved, cipher, record());
    if (later && compareCopies(record(), later) === 'older') await store.replaceWith(later);
    if (syncsMeanwhile && !writer) coordinator.acquireMeanwhile();
    else await coordinator.acquire();
  } catch (error) {
    await close();
    throw error;
  }
  const saveSnapshot = (): Promise<string> =>
    withBackup(clients, record(), (source) => folder.saveSnapshot(source), note);
  const images = new LazyImageStore({ ...registries, cacheFolder: folder.imageCache });
  const downloads = once(() => openDownloads(folder, desired, registries));
  const { parallel } = connection;
  return { desired, store, targets, clients, coordinator, images, downloads, parallel, saveSnapshot, abandon, close };
}

async function openDownloads(
  folder: ClusterFolder,
  { settings }: DesiredCluster,
  { caFile }: RegistryOptions = {},
): Promise<Downloads> {
  const module = await import('../download/downloads.js');
  const { mirror, bundle } = settings.install ?? {};
  return new module.Downloads({ cacheFolder: folder.downloadCache, mirror, bundle, caFile });
}

async function openRecordStore(
  folder: ClusterFolder,
  record: ClusterRecord,
  writer: Writer | undefined,
): Promise<{ store: SessionRecordStore; holder?: LockHolder }> {
  if (!writer) return { store: new SessionRecordStore(record, undefined) };
  const { who, command, givesWay, plan } = writer;
  const [id, at] = [await folder.id(), new Date().toISOString()];
  const files = await folder.openStore(record, {
    who,
    folder: id,
    at,
    plan,
    tracksApply: true,
    run: randomBytes(6).toString('hex'),
  });
  return { store: new SessionRecordStore(record, files), holder: { folder: id, who, command, since: at, givesWay } };
}
