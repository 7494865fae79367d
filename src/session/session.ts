import { randomBytes } from 'node:crypto';
import type { RegistryOptions } from '../image/registry/options.js';
import type { DesiredCluster } from '../model/desired.js';
import type { RunHeader } from '../model/event.js';
import type { Holder } from '../model/lock-holder.js';
import type { ClusterRecord, RecordStore } from '../model/record.js';
import type { World } from '../observe/clients.js';
import type { Targets } from '../observe/ssh-targets.js';
import type { Backup } from '../state/backup.js';
import { fromMirror } from '../state/cluster-copy-format.js';
import type { ClusterFolder } from '../state/folder.js';
import { type Connection, openLine } from './connections.js';
import { Mirror, type Trust } from './coordination/cluster-copy.js';
import { Team } from './coordination/coordinator.js';
import { findShared } from './coordination/discover.js';
import { ImageKit } from './images/lazy-store.js';
import { Ledger } from './record-store.js';
import { takeBackup } from './take-backup.js';

export type { Connection };

/** One cluster, open for looking at and, for the holder of the lock, for changing. */
export interface Session {
  readonly desired: DesiredCluster;
  readonly store: RecordStore;
  readonly targets: Targets;
  readonly world: World;
  readonly parallel: number;
  /** Saves etcd, sealed, in the cluster's folder, and returns the path. */
  readonly saveSnapshot: () => Promise<string>;
  readonly images?: ImageKit;
  /** For `etcd restore`. */
  readonly backup?: Backup;
  readonly team?: Team;
}

export interface OpenSession extends Session {
  /** Ends every wait and connection. A job that is running on a host runs on, and the next run finds it. */
  abandon(): void;
  close(): Promise<void>;
}

export interface SessionOptions {
  readonly connection: Connection;
  /** The run that holds the folder's lock. Without one, the session only looks. */
  readonly writer?: Writer;
  readonly trust?: Trust;
  readonly registries?: RegistryOptions;
  readonly note: (text: string) => void;
  /** How the hosts are reached. The default is SSH. */
  readonly connect?: typeof openLine;
}

export interface Writer extends RunHeader {
  readonly givesWay?: boolean;
  /** The ID of the saved plan that it carries out. */
  readonly plan?: string;
  readonly onStep?: (step: string) => void;
}

/** The session's record is the newer of the local one and the cluster's, and a writer holds the cluster's lock. */
export async function openSession(
  folder: ClusterFolder,
  known: { readonly desired: DesiredCluster; readonly record: ClusterRecord },
  { connection, writer, trust, registries, note, connect = openLine }: SessionOptions,
): Promise<OpenSession> {
  const { desired } = known;
  const { ledger, holder } = await openLedger(folder, known.record, writer);
  const record = (): ClusterRecord => ledger.record;
  const line = await connect(connection, await folder.readPins(), record);
  const { world, targets, abandon } = line;
  const seal = await folder.findSeal();
  const mirror = new Mirror(world.kube.shared, world.clock, seal, record);
  const team = new Team({ world, targets, mirror, ledger, holder, trust, note, onStep: writer?.onStep });

  const close = async (): Promise<void> => {
    try {
      await ledger.close();
      const trouble = await line.lastly(() => team.leave());
      if (trouble !== undefined) note(trouble);
      await folder.writePins(targets.pins);
    } finally {
      line.hangUp();
    }
  };

  try {
    targets.list(desired);
    line.dialAhead();
    // A teammate who has no state of their own finds it in the cluster that the listed masters form.
    const shared = record().identity || record().hosts.size > 0 ? undefined : await findShared(line, desired, record());
    const theirs = shared && fromMirror(shared, seal, record());
    if (theirs?.name === desired.name) await ledger.adopt(theirs);
    await team.join();
  } catch (error) {
    await close();
    throw error;
  }
  const saveSnapshot = async (): Promise<string> => folder.saveSnapshot(await takeBackup(world, record()));
  const images = new ImageKit({ ...registries, cacheFolder: folder.imageCache });
  const { parallel } = connection;
  return { desired, store: ledger, targets, world, team, images, parallel, saveSnapshot, abandon, close };
}

async function openLedger(
  folder: ClusterFolder,
  record: ClusterRecord,
  writer: Writer | undefined,
): Promise<{ ledger: Ledger; holder?: Holder }> {
  if (!writer) return { ledger: new Ledger(record, undefined) };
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
  return { ledger: new Ledger(record, files), holder: { folder: id, who, command, since: at, givesWay } };
}
