import { chmod, lstat, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { withHostReplaced } from '../../src/clusterfile/edit/remove-hosts.js';
import { writableTarget, writeClusterfileText } from '../../src/clusterfile/file.js';
import { readClusterfile, readClusterfileText } from '../../src/clusterfile/read/read.js';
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
  await writeClusterfileText(path, withHostReplaced(await readClusterfileText(path), path, address, replacement));
}

it.each<[string, (text: string) => Buffer]>([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a BOM and CRLF', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-8 with U+FFFD in a comment', (text) => Buffer.from(`# \uFFFD\n${text}`)],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('reads and edits %s', async (_, encode) => {
  await writeFile(path, encode(sample('a')));
  const { cluster, warnings } = await readClusterfile(path);
  expect([cluster.hosts[0]?.login.password, warnings]).toEqual(['café', []]);
  expect(await readClusterfileText(path)).not.toContain('\uFEFF');

  await replaceHost('a', 'b');
  expect(await readFile(path)).toEqual(encode(sample('b')));
});

it('reads past a bad byte in a comment, and leaves that file for its owner to edit', async () => {
  const bytes = Buffer.concat([Buffer.from('# one\n# Jürgen\n', 'latin1'), Buffer.from(sample('a'))]);
  await writeFile(path, bytes);
  const { cluster, warnings } = await readClusterfile(path);
  expect([cluster.hosts[0]?.login.password, warnings]).toEqual(['café', []]);

  await expect(writableTarget(path)).rejects.toThrow('line 2 has bytes that are not UTF-8');
  await expect(replaceHost('a', 'b')).rejects.toMatchObject({ problem: { code: 'clusterfile-not-editable' } });
  expect(await readFile(path)).toEqual(bytes);
});

it.each([
  ['a plain value', 'a: 1\nb: päss # ü', '2:5'],
  ['a quoted value', "a: 1\nb: '# päss'", '2:8'],
  ['a key', 'ä: 1', '1:1'],
  ['what looks like a comment in a block of text', 'a: |\n  one\n  # päss\n', '3:6'],
])('names the place of a bad byte in %s, in each kind of file', async (_, text, place) => {
  const template = join(folder, 'template');
  await writeFile(template, sample('{{ .Values.host }}'));
  await writeFile(path, text, 'latin1');
  const set = ['host=a'];
  for (const read of [
    () => readClusterfile(path),
    () => readClusterfile(template, { set, values: [path] }),
    () => readClusterfile(template, { set, configFiles: [path] }),
  ]) {
    await expect(read()).rejects.toMatchObject({
      message: `${path}:${place}: This has bytes that are not UTF-8. Save the file as UTF-8.`,
    });
  }
});

it.each([
  ['LE', Buffer.from(sample('a'), 'utf16le')],
  ['BE', Buffer.from(sample('a'), 'utf16le').swap16()],
])('names UTF-16%s with no BOM as the cause', async (_, bytes) => {
  await writeFile(path, bytes);
  await expect(readClusterfile(path)).rejects.toThrow('UTF-16 with no byte order mark');
});

it('writes one BOM when it puts back a recorded text that has its own', async () => {
  await writeFile(path, '\uFEFFafter');
  await writeClusterfileText(path, '\uFEFFbefore');
  expect(await readFile(path, 'utf8')).toBe('\uFEFFbefore');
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
