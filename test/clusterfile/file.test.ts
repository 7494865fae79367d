import { chmod, lstat, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { withHostReplaced } from '../../src/clusterfile/edit.js';
import { readTextFile, rewriteTextFile } from '../../src/clusterfile/file.js';
import { readClusterfile } from '../../src/clusterfile/read.js';
import { addressesOf, MASTER, withSpec } from './samples.js';

const sample = (ips: string) => withSpec('ssh: {passwd: café}', 'hosts:', MASTER, `- {ips: [${ips}], roles: [node]}`);

let folder: string;
let path: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'muster-clusterfile-'));
  path = join(folder, 'Clusterfile');
});

afterEach(() => rm(folder, { recursive: true }));

async function replaceHost(address: string, replacement: string): Promise<void> {
  const { text, encoding } = await readTextFile(path);
  await rewriteTextFile(path, { text: withHostReplaced(text, path, address, replacement), encoding });
}

it.each<[string, (text: string) => Buffer, number]>([
  ['UTF-8 with a BOM and CRLF', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`), 0],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'), 0],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(), 0],
  ['UTF-16LE without a BOM', (text) => Buffer.from(text, 'utf16le'), 0],
  ['Latin-1', (text) => Buffer.from(text, 'latin1'), 1],
])('reads and edits %s', async (_, encode, warningCount) => {
  await writeFile(path, encode(sample('a')));
  const { cluster, warnings } = await readClusterfile(path);
  expect([cluster.hosts[0]?.login.password, warnings.length]).toEqual(['café', warningCount]);

  await replaceHost('a', 'b');
  expect(await readFile(path)).toEqual(encode(sample('b')));
});

it('says why it cannot read a file', async () => {
  await expect(readClusterfile(path)).rejects.toThrow(
    `${path}:1:1: Cannot read the Clusterfile: there is no such file.`,
  );
  await expect(readClusterfile(folder)).rejects.toThrow('it is a directory');
  await writeFile(path, Buffer.alloc(8 * 2 ** 20 + 1, '#'));
  await expect(readClusterfile(path)).rejects.toThrow('larger than 8 MiB');
});

it('edits through a symlink, and keeps the mode', async () => {
  const target = join(folder, 'target');
  await writeFile(target, sample('a'));
  await chmod(target, 0o660);
  await symlink(target, path);

  await replaceHost('a', 'b');

  expect(addressesOf(await readFile(target, 'utf8'))).toEqual(['192.0.2.1', 'b']);
  expect((await lstat(path)).isSymbolicLink()).toBe(true);
  expect((await stat(target)).mode & 0o777).toBe(0o660);
  expect((await readdir(folder)).sort()).toEqual(['Clusterfile', 'target']);
});

it('leaves a read-only file alone', async () => {
  await writeFile(path, sample('a'), { mode: 0o444 });
  await expect(replaceHost('a', 'b')).rejects.toMatchObject({ problem: { code: 'clusterfile-not-editable' } });
  expect(await readFile(path, 'utf8')).toBe(sample('a'));
});
