import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  changeHosts,
  type ClusterRecord,
  type HostRecord,
  type RecordChange,
  type RecordStore,
  type Revision,
} from '../model/record.js';
import type { Cipher } from './cipher.js';
import { LineLog, writeDurably } from './files.js';
import { encodeChange, encodeState } from './format.js';
import { extendTrail } from './lineage.js';

export const STATE_FILE = 'state.json';
const PREVIOUS_FILE = 'state.previous.json';
export const CHANGES_FILE = 'changes.jsonl';

export function emptyRecord(name: string): ClusterRecord {
  return { name, lineage: randomUUID(), serial: 0, hosts: new Map() };
}

/**
 * Writes the local copy, for the holder of the lock. A change appends one line, and the full state is written twice a
 * run.
 */
export class FileStore implements RecordStore {
  record: ClusterRecord;
  private hosts: Map<string, HostRecord>;
  private log?: Promise<LineLog>;
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly cipher: Cipher,
    record: ClusterRecord,
    private readonly run: Omit<Revision, 'serial'>,
  ) {
    this.hosts = new Map(record.hosts);
    this.record = { ...record, hosts: this.hosts };
  }

  async change(change: RecordChange): Promise<void> {
    if (this.closed) throw new Error('The record is closed.');
    // Compacting first gives a new record its state file, and drops a line that a crash left half written.
    this.log ??= this.compact([PREVIOUS_FILE, STATE_FILE]).then(() => new LineLog(join(this.folder, CHANGES_FILE)));
    const { who, folder, at } = this.run;
    const put = change.put?.map((host) => ({
      addedBy: this.hosts.get(host.address)?.addedBy ?? { who, folder, at },
      ...host,
    }));
    const addons = change.fields?.addons?.map((addon) => ({ ...addon, addedBy: addon.addedBy ?? { who, folder, at } }));
    const fields = addons ? { ...change.fields, addons } : change.fields;
    const serial = this.record.serial + 1;
    const trail = extendTrail(this.record.trail ?? [], { ...this.run, serial });
    this.record = {
      ...this.record,
      ...fields,
      serial,
      trail,
      hosts: changeHosts(this.hosts, { ...change, put }),
    };
    const line = encodeChange(this.record, { ...change, fields, put }, this.cipher);
    await (await this.log).append(line);
  }

  /**
   * Replaces the record with another copy, before this run's first change. The old one is kept as the previous state.
   */
  async replace(record: ClusterRecord): Promise<void> {
    if (this.record.serial > 0) await this.compact([PREVIOUS_FILE, STATE_FILE]);
    this.hosts = new Map(record.hosts);
    this.record = { ...record, hosts: this.hosts };
    await this.compact([STATE_FILE]);
    this.log = Promise.resolve(new LineLog(join(this.folder, CHANGES_FILE)));
  }

  async close(): Promise<void> {
    this.closed = true;
    if (!this.log) return;
    await (await this.log).close();
    await this.compact([STATE_FILE]);
  }

  private async compact(files: readonly string[]): Promise<void> {
    const text = encodeState(this.record, this.cipher);
    for (const file of files) await writeDurably(join(this.folder, file), text);
    // The state file is written last, and holds every change by now.
    await rm(join(this.folder, CHANGES_FILE), { force: true });
  }
}
