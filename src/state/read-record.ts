import { join } from 'node:path';
import type { DesiredCluster } from '../model/desired.js';
import { changeHosts, type ClusterRecord, type HostRecord, type RecordChange } from '../model/record.js';
import { DEFAULT_SETTINGS } from '../model/settings.js';
import type { Cipher } from './cipher.js';
import { completeLines, readIfPresent } from './files.js';
import { checksumOf, corruptState, ENCRYPTED_FIELDS, FORMAT, newerFormat, type StoredChange } from './format.js';
import { extendTrail } from './lineage.js';
import { check, parseObject } from './schema/check.js';
import { clusterFields, hostSecrets, storedChange } from './schema/record.js';
import { CHANGES_FILE, STATE_FILE } from './store.js';

/** Needs no lock. `undefined` means that nothing was ever recorded; state that is damaged or gone is an error. */
export async function readRecord(
  folder: string,
  loadCipher: () => Promise<Cipher>,
): Promise<ClusterRecord | undefined> {
  const [statePath, changesPath] = [join(folder, STATE_FILE), join(folder, CHANGES_FILE)];
  // The changes are read first. If a writer compacts them between the two reads, the state then contains them.
  const changes = completeLines(await readIfPresent(changesPath));
  const text = await readIfPresent(statePath);
  if (text === undefined) {
    if (changes.length > 0) throw corruptState(statePath, 'it is missing, but changes to it are there');
    return undefined;
  }

  const state = parse(text, statePath);
  const later = changes.map((line) => parse(line, changesPath)).filter(({ serial }) => serial > state.serial);
  if (later.some(({ serial, lineage }, index) => serial !== state.serial + index + 1 || lineage !== state.lineage)) {
    throw corruptState(changesPath, `it does not continue from ${STATE_FILE}`);
  }

  const cipher = await loadCipher();
  const hosts = new Map<string, HostRecord>();
  let record: ClusterRecord = { name: state.name, lineage: state.lineage, serial: state.serial, hosts };
  for (const stored of [state, ...later]) {
    const change = decode(stored, cipher, stored === state ? statePath : changesPath);
    const trail = stored.trail.reduce(extendTrail, record.trail ?? []);
    record = { ...record, ...change.fields, serial: stored.serial, trail, hosts: changeHosts(hosts, change) };
  }
  return record.applied ? { ...record, applied: withDefaultSettings(record.applied) } : record;
}

/** The format version is checked first, because a newer format may give the other fields a different meaning. */
function parse(text: string, path: string): StoredChange {
  const fail = (why: string): Error => corruptState(path, why);
  const { checksum, ...stored } = parseObject(text, fail);
  if (typeof stored.format !== 'number') throw fail('it has no format version');
  if (stored.format > FORMAT) throw newerFormat(path, stored.format);
  if (checksum !== checksumOf(stored)) throw fail('its checksum does not match');
  return check(storedChange, stored, fail);
}

function decode(stored: StoredChange, cipher: Cipher, path: string): RecordChange {
  const fail = (why: string): Error => corruptState(path, why);
  const decrypt = (encrypted: unknown, field: string): unknown => {
    if (typeof encrypted !== 'string') throw fail(`${field} is not encrypted`);
    const text = cipher.decryptBytes(Buffer.from(encrypted, 'base64')).toString();
    try {
      return JSON.parse(text);
    } catch {
      // The parser's own message quotes the text.
      throw fail(`${field} is not valid JSON`);
    }
  };
  const fields = Object.entries(stored.fields).map(([key, value]): [string, unknown] => {
    if (value === null) return [key, undefined];
    return [key, ENCRYPTED_FIELDS.includes(key) ? decrypt(value, `fields.${key}`) : value];
  });
  return {
    fields: check(clusterFields, Object.fromEntries(fields), fail, ['fields']),
    put: stored.put.map(({ sealed, ...host }, index) => ({
      ...host,
      ...check(hostSecrets, decrypt(sealed, `put[${index}].sealed`), fail, ['put', index]),
    })),
    drop: stored.drop,
  };
}

/** A Clusterfile that an older muster recorded lacks the settings that have been added since. */
function withDefaultSettings(desired: DesiredCluster): DesiredCluster {
  return { ...desired, settings: withDefaults(desired.settings, DEFAULT_SETTINGS) };
}

function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function withDefaults<Value>(stored: Value | undefined, defaults: Value): Value {
  if (!isSection(stored) || !isSection(defaults)) return stored ?? defaults;
  const filled = Object.entries(defaults).map(([key, value]): [string, unknown] => [
    key,
    withDefaults(stored[key], value),
  ]);
  return { ...stored, ...Object.fromEntries(filled) };
}
