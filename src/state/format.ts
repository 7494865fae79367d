import { createHash } from 'node:crypto';
import { adviceAsString } from '../model/advice.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, HostRecord, RecordChange, RecordFields, Revision } from '../model/record.js';
import type { Cipher } from './cipher.js';

export const FORMAT = 1;

/** `state.json` holds the change that builds the whole record, and each line of `changes.jsonl` a later one. */
export interface StoredChange {
  readonly format: number;
  readonly name: string;
  readonly lineage: string;
  readonly serial: number;
  /** Every revision in `state.json`, and only the last one in a line of `changes.jsonl`. */
  readonly trail: readonly Revision[];
  /** `null` clears a field. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly put: readonly StoredHost[];
  readonly drop: readonly string[];
}

export type HostSecrets = Pick<HostRecord, 'logins' | 'fileEdit' | 'uninstall'>;
export type StoredHost = Omit<HostRecord, keyof HostSecrets> & { readonly sealed: string };

export const ENCRYPTED_FIELDS: readonly string[] = [
  'applied',
  'kubeconfig',
  'sealosMounts',
] satisfies (keyof RecordFields)[];

export function encodeState(record: ClusterRecord, cipher: Cipher): string {
  const { name, lineage, serial, trail, hosts, ...fields } = record;
  return `${JSON.stringify(encode(record, { fields, put: [...hosts.values()] }, cipher), undefined, 2)}\n`;
}

export function encodeChange(record: ClusterRecord, change: RecordChange, cipher: Cipher): string {
  return JSON.stringify(encode({ ...record, trail: record.trail?.slice(-1) }, change, cipher));
}

function encode(record: ClusterRecord, change: RecordChange, cipher: Cipher): object {
  const fields = Object.entries(change.fields ?? {}).map(([key, value]: [string, unknown]): [string, unknown] => {
    if (value === undefined) return [key, null];
    return [key, ENCRYPTED_FIELDS.includes(key) ? cipher.encrypt(value) : value];
  });
  const stored: StoredChange = {
    format: FORMAT,
    name: record.name,
    lineage: record.lineage,
    serial: record.serial,
    trail: record.trail ?? [],
    fields: Object.fromEntries(fields),
    put: (change.put ?? []).map(({ logins, fileEdit, uninstall, ...host }) => ({
      ...host,
      sealed: cipher.encrypt({ logins, fileEdit, uninstall }),
    })),
    drop: change.drop ?? [],
  };
  return { ...stored, checksum: checksumOf(stored) };
}

export function corruptState(path: string, why: string): OperatorError {
  return new OperatorError({
    code: 'corrupt-state',
    message: `The state file ${path} is corrupt: ${why}. Nothing was changed.`,
    next: "Restore the cluster's folder from a backup. state.previous.json in it is the state before the last run.",
  });
}

export function newerFormat(path: string, format: number): OperatorError {
  return new OperatorError({
    code: 'newer-state',
    message: `${path} was written by a newer muster, in format ${format}. This one reads format ${FORMAT}.`,
    next: 'Upgrade muster.',
  });
}

export function checksumOf(stored: object): string {
  return createHash('sha256').update(JSON.stringify(stored, adviceAsString)).digest('hex').slice(0, 16);
}
