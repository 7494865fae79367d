import { join } from 'node:path';
import { changeHosts, type ClusterRecord, type HostRecord, type RecordChange } from '../model/record.js';
import type { Cipher } from './cipher.js';
import { withDefaultSettings } from './defaults.js';
import { readIfPresent, wholeLines } from './files.js';
import { checksumOf, corrupt, FORMAT, newerFormat, SEALED_FIELDS, type Stored } from './format.js';
import { extendTrail } from './lineage.js';
import { check, parseObject } from './schema/check.js';
import { clusterFields, hostSecrets, storedChange } from './schema/record.js';
import { CHANGES_FILE, STATE_FILE } from './store.js';

/** Needs no lock. `undefined` means that nothing was ever recorded; state that is damaged or gone is an error. */
export async function readRecord(folder: string, loadSeal: () => Promise<Cipher>): Promise<ClusterRecord | undefined> {
  const [statePath, changesPath] = [join(folder, STATE_FILE), join(folder, CHANGES_FILE)];
  // In this order, a writer that folds the changes into the state between our two reads costs us none of them.
  const changes = wholeLines(await readIfPresent(changesPath));
  const text = await readIfPresent(statePath);
  if (text === undefined) {
    if (changes.length > 0) throw corrupt(statePath, 'it is missing, but changes to it are there');
    return undefined;
  }

  const state = parse(text, statePath);
  const later = changes.map((line) => parse(line, changesPath)).filter(({ serial }) => serial > state.serial);
  if (later.some(({ serial, lineage }, index) => serial !== state.serial + index + 1 || lineage !== state.lineage)) {
    throw corrupt(changesPath, `it does not follow on from ${STATE_FILE}`);
  }

  const cipher = await loadSeal();
  const hosts = new Map<string, HostRecord>();
  let record: ClusterRecord = { name: state.name, lineage: state.lineage, serial: state.serial, hosts };
  for (const stored of [state, ...later]) {
    const change = decode(stored, cipher, stored === state ? statePath : changesPath);
    const trail = stored.trail.reduce(extendTrail, record.trail ?? []);
    record = { ...record, ...change.fields, serial: stored.serial, trail, hosts: changeHosts(hosts, change) };
  }
  return record.applied ? { ...record, applied: withDefaultSettings(record.applied) } : record;
}

/** The format is read before anything else, because a newer one may mean anything by the rest. */
function parse(text: string, path: string): Stored {
  const fail = (why: string): Error => corrupt(path, why);
  const { checksum, ...stored } = parseObject(text, fail);
  if (typeof stored.format !== 'number') throw fail('it has no format version');
  if (stored.format > FORMAT) throw newerFormat(path, stored.format);
  if (checksum !== checksumOf(stored)) throw fail('its checksum does not match');
  return check(storedChange, stored, fail);
}

function decode(stored: Stored, cipher: Cipher, path: string): RecordChange {
  const fail = (why: string): Error => corrupt(path, why);
  const unseal = (sealed: unknown, field: string): unknown => {
    if (typeof sealed !== 'string') throw fail(`${field} is not sealed`);
    const text = cipher.decryptBytes(Buffer.from(sealed, 'base64')).toString();
    try {
      return JSON.parse(text);
    } catch {
      // The parser's own message quotes the text.
      throw fail(`${field} is not whole JSON`);
    }
  };
  const fields = Object.entries(stored.fields).map(([key, value]): [string, unknown] => {
    if (value === null) return [key, undefined];
    return [key, SEALED_FIELDS.includes(key) ? unseal(value, `fields.${key}`) : value];
  });
  return {
    fields: check(clusterFields, Object.fromEntries(fields), fail, ['fields']),
    put: stored.put.map(({ sealed, ...host }, index) => ({
      ...host,
      ...check(hostSecrets, unseal(sealed, `put[${index}].sealed`), fail, ['put', index]),
    })),
    drop: stored.drop,
  };
}
