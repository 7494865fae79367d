import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';
import type { PastRun, RunHeader } from '../model/event.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, Revision } from '../model/record.js';
import type { ActiveRun } from '../model/status.js';
import { ignoreMissing } from '../util/error-code.js';
import type { BackupSource } from './backup.js';
import { type Cipher, loadCipher } from './cipher.js';
import { cannotAccess, completeLines, readIfPresent, writeDurably } from './files.js';
import { Journal } from './journal.js';
import type { Lock } from './lock.js';
import { FileStore, STATE_FILE } from './store.js';

export interface Home {
  readonly path: string;
  readonly key?: string;
}

export function homeFrom(env: NodeJS.ProcessEnv): Home {
  return { path: resolve(env.MUSTER_HOME || join(homedir(), '.muster')), key: env.MUSTER_STATE_KEY };
}

export async function recordedClusters(home: Home): Promise<string[]> {
  const names = (await readdir(home.path).catch(ignoreMissing).catch(cannotAccess('read', home.path))) ?? [];
  return names.filter((name) => existsSync(join(home.path, name, STATE_FILE))).sort();
}

export function imageCacheOf(home: Home): string {
  return join(home.path, '.images');
}

/** One cluster's folder in MUSTER_HOME. Modules that need zod are loaded late, so that Tab completion stays quick. */
export class ClusterFolder {
  readonly path: string;
  /** Shared by all clusters. No cluster's name can start with a dot. */
  readonly imageCache: string;
  readonly downloadCache: string;
  private cipher?: Cipher;

  constructor(
    private readonly home: Home,
    readonly name: string,
  ) {
    this.path = join(home.path, name);
    this.imageCache = imageCacheOf(home);
    this.downloadCache = join(home.path, '.downloads');
  }

  async readRecord(): Promise<ClusterRecord | undefined> {
    const { readRecord } = await import('./read-record.js');
    return readRecord(this.path, () => this.requireCipher(false));
  }

  async openStore(record: ClusterRecord, run: Omit<Revision, 'serial'>): Promise<FileStore> {
    return new FileStore(this.path, await this.requireCipher(record.serial === 0), record, run);
  }

  /** A copy of the folder, on this machine or another, has another ID. */
  async id(): Promise<string> {
    const own = (await readIfPresent(join(this.path, 'id'))) ?? '';
    return createHash('sha256').update([own, hostname(), this.path].join('\0')).digest('hex').slice(0, 16);
  }

  /** The key, if there is one yet. */
  findCipher(): Promise<Cipher | undefined> {
    return this.requireCipher(false).catch((error: unknown) => {
      if (error instanceof OperatorError && error.problem.code === 'no-state-key') return undefined;
      throw error;
    });
  }

  async lock(header: RunHeader, preemptible?: boolean): Promise<Lock> {
    const { acquireLock } = await import('./lock.js');
    const lock = await acquireLock(join(this.path, 'lock'), header, preemptible).catch(
      cannotAccess('write', this.path),
    );
    try {
      if (!existsSync(join(this.path, 'id'))) await writeDurably(join(this.path, 'id'), `${randomUUID()}\n`);
    } catch (error) {
      await lock.release();
      throw error;
    }
    return lock;
  }

  async readLockHolder(): Promise<ActiveRun | undefined> {
    const { readLockHolder } = await import('./lock.js');
    return readLockHolder(join(this.path, 'lock')).catch(cannotAccess('read', this.path));
  }

  async beginJournal(header: RunHeader): Promise<Journal> {
    const { Journal } = await import('./journal.js');
    return Journal.begin(join(this.path, 'journal'), header);
  }

  async readRuns(most: number): Promise<PastRun[]> {
    const { readRuns } = await import('./journal.js');
    const folder = join(this.path, 'journal');
    return readRuns(folder, most).catch(cannotAccess('read', folder));
  }

  async saveSnapshot(source: BackupSource): Promise<string> {
    const { saveSnapshot } = await import('./snapshots.js');
    return saveSnapshot(join(this.path, 'snapshots'), await this.requireCipher(false), source);
  }

  /**
   * The pinned keys of hosts that muster has logged in to but that are not in the record, one `address key` per line.
   */
  async readPins(): Promise<Map<string, string>> {
    const path = join(this.path, 'host-keys');
    const lines = completeLines(await readIfPresent(path));
    return new Map(lines.flatMap((line, index) => (line.trim() === '' ? [] : [parsePin(line, index + 1, path)])));
  }

  async writePins(pins: ReadonlyMap<string, string>): Promise<void> {
    const path = join(this.path, 'host-keys');
    const text = [...pins].map(([address, key]) => `${address} ${key}\n`).join('');
    if (text !== ((await readIfPresent(path)) ?? '')) await writeDurably(path, text);
  }

  private async requireCipher(mayCreate: boolean): Promise<Cipher> {
    return (this.cipher ??= await loadCipher(this.home.path, this.home.key, mayCreate));
  }
}

/** A damaged line is an error, because skipping it would trust whichever key that host shows next. */
function parsePin(line: string, number: number, path: string): [string, string] {
  const [, address, key] = /^(\S+) (\S.*)\r?$/.exec(line) ?? [];
  if (address !== undefined && key !== undefined) return [address, key];
  throw new OperatorError({
    code: 'corrupt-state',
    message: `The state file ${path} is corrupt: line ${number} is not an address and a key. Nothing was changed.`,
    next: "Correct that line, or delete it to pin the host's key again.",
  });
}
