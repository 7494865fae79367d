import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';
import type { PastRun, RunHeader } from '../model/event.js';
import type { ClusterRecord, Revision } from '../model/record.js';
import type { BackupSource } from './backup.js';
import { readIfPresent, unlessMissing, wholeLines, writeDurably } from './files.js';
import { Journal, readRuns } from './journal.js';
import { acquireLock, type Lock } from './lock.js';
import { loadSeal, type Seal } from './seal.js';
import { saveSnapshot } from './snapshots.js';
import { FileStore, readRecord, STATE_FILE } from './store.js';

export interface Home {
  readonly path: string;
  readonly key?: string;
}

export function homeFrom(env: NodeJS.ProcessEnv): Home {
  return { path: resolve(env.MUSTER_HOME || join(homedir(), '.muster')), key: env.MUSTER_STATE_KEY };
}

export async function recordedClusters(home: Home): Promise<string[]> {
  const names = (await unlessMissing(readdir(home.path))) ?? [];
  return names.filter((name) => existsSync(join(home.path, name, STATE_FILE))).sort();
}

/** Everything that is kept about one cluster. */
export class ClusterFolder {
  readonly path: string;
  /** Shared by all clusters. No cluster's name can start with a dot. */
  readonly imageCache: string;
  private seal?: Seal;

  constructor(
    private readonly home: Home,
    readonly name: string,
  ) {
    this.path = join(home.path, name);
    this.imageCache = join(home.path, '.images');
  }

  readRecord(): Promise<ClusterRecord | undefined> {
    return readRecord(this.path, () => this.loadSeal(false));
  }

  async openStore(record: ClusterRecord, run: Omit<Revision, 'serial'>): Promise<FileStore> {
    return new FileStore(this.path, await this.loadSeal(record.serial === 0), record, run);
  }

  /** A copy of the folder, on this machine or another, has another ID. */
  async id(): Promise<string> {
    const own = (await readIfPresent(join(this.path, 'id'))) ?? '';
    return createHash('sha256').update([own, hostname(), this.path].join('\0')).digest('hex').slice(0, 16);
  }

  /** The key, if there is one yet. */
  findSeal(): Promise<Seal | undefined> {
    return this.loadSeal(false).catch(() => undefined);
  }

  async lock(header: RunHeader, givesWay?: boolean): Promise<Lock> {
    const lock = await acquireLock(join(this.path, 'lock'), header, givesWay);
    if (!existsSync(join(this.path, 'id'))) await writeDurably(join(this.path, 'id'), `${randomUUID()}\n`);
    return lock;
  }

  beginJournal(header: RunHeader): Promise<Journal> {
    return Journal.begin(join(this.path, 'journal'), header);
  }

  readRuns(most: number): Promise<PastRun[]> {
    return readRuns(join(this.path, 'journal'), most);
  }

  async saveSnapshot(source: BackupSource): Promise<string> {
    return saveSnapshot(join(this.path, 'snapshots'), await this.loadSeal(false), source);
  }

  /** The keys of hosts that we have logged in to, but that are not in the record: one `address key` a line. */
  async readPins(): Promise<Map<string, string>> {
    const lines = wholeLines(await readIfPresent(join(this.path, 'host-keys')));
    return new Map(lines.map((line) => [line.slice(0, line.indexOf(' ')), line.slice(line.indexOf(' ') + 1)]));
  }

  async writePins(pins: ReadonlyMap<string, string>): Promise<void> {
    const path = join(this.path, 'host-keys');
    const text = [...pins].map(([address, key]) => `${address} ${key}\n`).join('');
    if (text !== ((await readIfPresent(path)) ?? '')) await writeDurably(path, text);
  }

  private async loadSeal(mayCreate: boolean): Promise<Seal> {
    return (this.seal ??= await loadSeal(this.home.path, this.home.key, mayCreate));
  }
}
