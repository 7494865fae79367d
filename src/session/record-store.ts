import type { ClusterRecord, RecordChange, RecordFields, RecordStore } from '../model/record.js';
import type { FileStore } from '../state/store.js';
import { isSameJson } from '../util/equal.js';

/** A session's record: on disk for a writer, and in memory for a read-only run. */
export class SessionRecordStore implements RecordStore {
  hasChanged = false;
  /** Called once a change is on disk. */
  onChange?: () => void;

  constructor(
    private viewed: ClusterRecord,
    private readonly files: FileStore | undefined,
  ) {}

  get record(): ClusterRecord {
    return this.files?.record ?? this.viewed;
  }

  async change(change: RecordChange): Promise<void> {
    if (!this.files) throw new Error('The record is open only for reading.');
    await this.files.change(change);
    this.hasChanged = true;
    this.onChange?.();
  }

  /** Uses a newer copy from now on. */
  async replaceWith(newer: ClusterRecord): Promise<void> {
    this.viewed = newer;
    await this.files?.replace(newer);
  }

  async close(): Promise<void> {
    await this.files?.close();
  }
}

/** Leaves out the fields that are already so, which lets a run with nothing to do keep the record's serial. */
export async function saveIfChanged(store: RecordStore, change: RecordChange): Promise<void> {
  const changed = Object.entries(change.fields ?? {}).filter(
    ([key, value]) => !isSameJson(value, store.record[key as keyof RecordFields]),
  );
  if (changed.length > 0 || change.put?.length) await store.change({ ...change, fields: Object.fromEntries(changed) });
}
