import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../model/clock.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Login } from '../model/login.js';
import type { ClusterRecord, RecordStore } from '../model/record.js';
import type { Shells } from '../model/shell.js';
import { Targets } from '../observe/targets.js';
import { realWorld, type World } from '../observe/world.js';
import { ShellPool } from '../ssh/pool.js';
import type { ClusterFolder } from '../state/folder.js';

/** One cluster, open for looking at and, for the holder of the lock, for changing. */
export interface Session {
  readonly desired: DesiredCluster;
  readonly store: RecordStore;
  readonly targets: Targets;
  readonly world: World;
  readonly parallel: number;
  readonly saveSnapshot: ClusterFolder['saveSnapshot'];
}

export interface OpenSession extends Session {
  /** Ends every wait and connection. A job that is running on a host runs on, and the next run finds it. */
  abandon(): void;
  close(): Promise<void>;
}

export interface Connection {
  readonly connectTimeoutMs: number;
  readonly parallel: number;
  /** From the command line. It is tried first. */
  readonly login: Login;
}

export async function openSession(
  folder: ClusterFolder,
  known: { readonly desired: DesiredCluster; readonly record: ClusterRecord },
  connection: Connection,
  access: 'read' | 'write',
): Promise<OpenSession> {
  const { desired } = known;
  const files = access === 'write' ? await folder.openStore(known.record) : undefined;
  const store = files ?? readOnly(known.record);
  const record = (): ClusterRecord => store.record;
  const targets = new Targets(desired, record, await folder.readPins(), connection.login);

  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const pool = new ShellPool(connection);
  const shells: Shells = {
    open: async (target) => {
      ended.signal.throwIfAborted();
      return pool.open(target);
    },
    closeAll: () => pool.closeAll(),
  };
  const clock: Clock = { now: () => Date.now(), sleep: (ms) => sleep(ms, undefined, { signal: ended.signal }) };
  const abandon = (): void => {
    ended.abort();
    shells.closeAll();
  };

  return {
    desired,
    store,
    targets,
    world: realWorld({ ...connection, shells, clock, record, targetOf: (address) => targets.of(address) }),
    parallel: connection.parallel,
    saveSnapshot: (source) => folder.saveSnapshot(source),
    abandon,
    close: async () => {
      abandon();
      await files?.close();
      await folder.writePins(targets.pins);
    },
  };
}

function readOnly(record: ClusterRecord): RecordStore {
  return { record, change: () => Promise.reject(new Error('The record is open only for reading.')) };
}
