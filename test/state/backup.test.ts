import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { readBackup, removeAbandonedBackups, writeBackup } from '../../src/state/backup.js';
import { Cipher } from '../../src/state/cipher.js';
import { saveSnapshot } from '../../src/state/snapshots.js';

const key = new Cipher(randomBytes(32));
const database = Buffer.concat([Buffer.from('a Secret\n'), randomBytes(200_000)]);
const snapshot = Buffer.concat([database, createHash('sha256').update(database).digest()]);
const header = {
  cluster: 'prod',
  ca: 'our CA',
  version: 'v1.34.3',
  takenAt: '2030-01-01T00:00:00.000Z',
  nodes: ['m1'],
  files: { '/etc/kubernetes/pki/ca.key': btoa('a key') },
};
const source = (fields = {}) => ({ header: { ...header, ...fields }, snapshot: Readable.from([snapshot]) });

let folder: string;
let path: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'muster-backup-'));
  path = join(folder, 'prod.backup');
});
afterEach(() => rmSync(folder, { recursive: true }));

const edit = (change: (text: string) => string) => writeFileSync(path, change(readFileSync(path, 'latin1')), 'latin1');
const refusal = (words: string) => ({ problem: { message: expect.stringContaining(words) } });

describe.each([
  ['plain', undefined],
  ['sealed', key],
])('a %s backup', (_, seal) => {
  beforeEach(() => writeBackup(path, source(), seal));

  it('is private, and reads back as it was written', async () => {
    const backup = await readBackup(path, key);
    expect(backup.header).toEqual(header);
    expect((await buffer(backup.snapshot())).equals(snapshot)).toBe(true);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(readFileSync(path).includes('a Secret')).toBe(seal === undefined);
  });

  it.each([45, 100, 100_000, -1])('is refused when it is cut at %i', async (end) => {
    edit((text) => text.slice(0, end));
    await expect(readBackup(path, key)).rejects.toMatchObject(refusal('truncated or damaged'));
  });

  it.each([70, 100_000])('is refused when byte %i has changed', async (at) => {
    edit((text) => text.slice(0, at) + (text[at] === 'x' ? 'y' : 'x') + text.slice(at + 1));
    await expect(readBackup(path, key)).rejects.toMatchObject(refusal('truncated or damaged'));
  });

  it('is left to a newer muster when its format is newer', async () => {
    edit((text) => text.replace('muster backup 1', 'muster backup 2'));
    await expect(readBackup(path, key)).rejects.toMatchObject(refusal('newer muster'));
  });

  it('survives a later backup that breaks off', async () => {
    async function* broken() {
      yield database;
      throw new Error('connection lost');
    }
    await expect(writeBackup(path, { header, snapshot: broken() }, seal)).rejects.toThrow('connection lost');
    expect(readdirSync(folder)).toEqual(['prod.backup']);
    expect((await readBackup(path, key)).header).toEqual(header);
  });
});

it('opens a sealed backup with no other key', async () => {
  await writeBackup(path, source(), key);
  for (const other of [new Cipher(randomBytes(32)), undefined])
    await expect(readBackup(path, other)).rejects.toMatchObject(refusal('another state key'));
});

it('refuses a bare etcd snapshot', async () => {
  writeFileSync(path, snapshot);
  await expect(readBackup(path, key)).rejects.toMatchObject(refusal('not a backup that muster made'));
});

it('keeps the last five automatic snapshots, each a backup that restore reads', async () => {
  writeFileSync(join(folder, 'killed.backup.7.draft'), '');
  const times = [1, 2, 3, 4, 5, 6, 7].map((day) => new Date(Date.UTC(2030, 0, day)).toISOString());
  for (const takenAt of times) await saveSnapshot(folder, key, source({ takenAt }));

  const kept = await Promise.all(readdirSync(folder).map((name) => readBackup(join(folder, name), key)));
  expect(kept.map((backup) => backup.header.takenAt).sort()).toEqual(times.slice(2));
});

describe('a backup whose process is ended', () => {
  async function interrupt(signal: NodeJS.Signals) {
    const program = `
      import { writeBackup } from ${JSON.stringify(new URL('../../dist/state/backup.js', import.meta.url))};
      async function* snapshot() {
        console.log('writing');
        await new Promise((resolve) => setTimeout(resolve, 60_000));
      }
      await writeBackup(process.argv[1], { header: {}, snapshot: snapshot() });`;
    const child = spawn(process.execPath, ['--input-type=module', '--eval', program, path]);
    await once(child.stdout, 'data');
    expect(await removeAbandonedBackups(folder)).toEqual([]);
    expect(readdirSync(folder)).toHaveLength(1);
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([null, signal]);
    return child.pid;
  }

  it.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('leaves nothing after %s', async (signal) => {
    await interrupt(signal);
    expect(readdirSync(folder)).toEqual([]);
  });

  it("is cleared away by the next after SIGKILL, and somebody else's draft is not", async () => {
    const pid = await interrupt('SIGKILL');
    writeFileSync(join(folder, `letter.${pid}.draft`), 'Dear Ann');
    expect(await removeAbandonedBackups(folder)).toEqual([`${path}.${pid}.draft`]);
    expect(readdirSync(folder)).toEqual([`letter.${pid}.draft`]);
  });
});

it('does not call a backup damaged when it only cannot be read', async () => {
  const error = await readBackup(folder, key).catch((thrown) => thrown);
  expect(error.problem.message).toContain(folder);
  expect(error.problem.message).not.toMatch(/damaged|truncated/);
});
