import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bundleTar, readBundle } from '../../src/download/bundle-file.js';
import { Downloads, findChecksum } from '../../src/download/downloads.js';
import { sha256 } from '../../src/image/digest.js';

const CONTENT = randomBytes(200_000);
const URL = 'https://files.invalid/v1/kubeadm';
const PUBLISHED = { url: URL, sumUrl: `${URL}.sha256` };

/** A mirror on loopback. With `cutAt`, its first answer for the file stalls there until `cut` is called. */
async function start({ content = CONTENT, cutAt = Infinity } = {}) {
  const requests = [];
  let stalled;
  const server = createServer(({ url, headers: { range } }, response) => {
    requests.push(range ? `${url} ${range}` : url);
    if (url.endsWith('.sha256')) return response.end(sha256(CONTENT));
    if (!url.endsWith('/kubeadm')) return response.writeHead(404).end();
    const rest = content.subarray(Number(/\d+/.exec(range ?? '0')[0]));
    response.writeHead(range ? 206 : 200, { 'content-length': rest.length });
    if (cutAt > rest.length) return response.end(rest);
    response.write(rest.subarray(0, cutAt));
    stalled = response.socket;
    cutAt = Infinity;
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const folder = mkdtempSync(join(tmpdir(), 'muster-downloads-'));
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const mirror = `http://127.0.0.1:${server.address().port}`;
  const open = (options = {}) =>
    new Downloads({ cacheFolder: join(folder, 'cache'), mirror, retryDelaysMs: [0], ...options });
  return { open, requests, folder, cut: () => stalled.destroy() };
}

const problemOf = (promise) => promise.then(undefined, (error) => error.problem);

describe('a download', () => {
  it('goes through the mirror once, however many hosts and runs ask for it', async () => {
    const { open, requests } = await start();
    const downloads = open();
    const [file] = await Promise.all([downloads.fetch(PUBLISHED), downloads.fetch(PUBLISHED)]);
    await open().fetch(PUBLISHED);
    expect(readFileSync(file.path).equals(CONTENT)).toBe(true);
    expect(requests).toEqual(['/files.invalid/v1/kubeadm.sha256', '/files.invalid/v1/kubeadm']);
  });

  it('resumes where the connection was lost', async () => {
    const { open, requests, cut } = await start({ cutAt: 50_000 });
    expect((await open().fetch(PUBLISHED, cut)).sha256).toBe(sha256(CONTENT));
    expect(requests.at(-1)).toMatch(/kubeadm bytes=[1-9]\d*-$/);
  });

  it('is refused if it is not the file that was published', async () => {
    const { open } = await start({ content: Buffer.from('something else') });
    expect(await problemOf(open().fetch(PUBLISHED))).toMatchObject({ code: 'bad-checksum' });
  });

  it("is checked against a pinned sum, and not against the mirror's", async () => {
    const { open, requests } = await start();
    expect(await problemOf(open().fetch({ url: URL, sha256: sha256('other') }))).toMatchObject({
      code: 'bad-checksum',
    });
    expect(requests).toEqual(['/files.invalid/v1/kubeadm']);
  });

  it('is repeated if the cache was damaged', async () => {
    const { open } = await start();
    writeFileSync((await open().fetch(PUBLISHED)).path, 'damaged');
    expect(readFileSync((await open().fetch(PUBLISHED)).path).equals(CONTENT)).toBe(true);
  });

  it('names the address that does not have the file', async () => {
    const { open } = await start();
    const { code, message } = await problemOf(open().fetch({ url: 'https://files.invalid/v9' }));
    expect([code, message]).toEqual(['download-failed', expect.stringMatching(/127.*\/files.invalid\/v9 .* 404/)]);
  });
});

it.each([
  ['a bare sum', 'a'.repeat(64)],
  ['a sum and a name', `${'a'.repeat(64)}  runc.amd64\n`],
  ['a path, in binary mode and with CRLF', `${'A'.repeat(64)} *dist/runc.amd64\r\n`],
  [
    'a signed list',
    `-----BEGIN PGP\nHash: SHA256\n\n${'b'.repeat(64)}  runc.amd64.asc\n${'a'.repeat(64)}  runc.amd64\n`,
  ],
])('finds the checksum in %s', (_, text) => expect(findChecksum(text, 'runc.amd64')).toBe('a'.repeat(64)));

describe('a bundle', () => {
  async function bundled() {
    const site = await start();
    const file = await site.open().fetch(PUBLISHED);
    const bundle = join(site.folder, 'site.bundle');
    await writeFile(bundle, bundleTar({ files: { [URL]: file.sha256 }, images: [] }, [file]));
    site.requests.length = 0;
    return { ...site, bundle, downloads: site.open({ bundle, cacheFolder: join(site.folder, 'other') }) };
  }

  it('gives its files, and never asks the network for another', async () => {
    const { downloads, requests } = await bundled();
    expect(readFileSync((await downloads.fetch(PUBLISHED)).path).equals(CONTENT)).toBe(true);
    expect(await problemOf(downloads.fetch({ url: `${URL}2` }))).toMatchObject({ code: 'not-in-bundle' });
    expect(requests).toEqual([]);
  });

  it('is refused when it was cut short', async () => {
    const { bundle } = await bundled();
    truncateSync(bundle, 100_000);
    expect(await problemOf(readBundle(bundle))).toMatchObject({ message: expect.stringContaining('is incomplete') });
  });

  it('gives no file that has changed in it', async () => {
    const { bundle, downloads } = await bundled();
    const bytes = readFileSync(bundle);
    bytes[100_000] ^= 1;
    writeFileSync(bundle, bytes);
    expect(await problemOf(downloads.fetch(PUBLISHED))).toMatchObject({
      message: expect.stringContaining('is damaged'),
    });
  });

  it.each([
    ['empty', ''],
    ['a web page', '<html>'.repeat(200)],
  ])('is not mistaken for a file that is %s', async (_, text) => {
    const { bundle } = await bundled();
    writeFileSync(bundle, text);
    expect(await problemOf(readBundle(bundle))).toMatchObject({ code: 'bad-bundle' });
  });
});
