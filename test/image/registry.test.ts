import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Cache } from '../../src/image/cache.js';
import { digestOf } from '../../src/image/digest.js';
import { parseReference } from '../../src/image/reference.js';
import type { ImageStoreOptions } from '../../src/image/store.js';
import { failure, layoutOf, newFolder, newStore, pathsOf, pull } from './samples.js';
import { tar } from './tars.js';

/** Answers in the registry's place, or returns false to let it answer. */
type Fault = (request: IncomingMessage, response: ServerResponse, content: Buffer) => unknown;

const layer = tar([['big', 'x'.repeat(100_000)]]);
const isLayer = (request: IncomingMessage) => request.url!.endsWith(digestOf(layer));

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Serves one image, behind an index whose first entry is for another architecture. */
async function serve(fault: Fault, options: Partial<ImageStoreOptions> = {}) {
  const layout = await layoutOf([layer]);
  const [manifest] = JSON.parse(readFileSync(join(layout, 'index.json'), 'utf8')).manifests;
  const manifests = [
    { ...manifest, digest: digestOf('other'), platform: { os: 'linux', architecture: 'arm64' } },
    { ...manifest, platform: { os: 'linux', architecture: 'amd64' } },
  ];
  const host = await listen((request, response) => {
    const hex = /sha256:(\w+)$/.exec(request.url!)?.[1];
    const content = hex
      ? readFileSync(join(layout, 'blobs/sha256', hex))
      : Buffer.from(JSON.stringify({ schemaVersion: 2, manifests }));
    const from = Number(/\d+/.exec(request.headers.range ?? '0'));
    if (!fault(request, response, content)) response.writeHead(from ? 206 : 200).end(content.subarray(from));
  });
  const settings = { plainHttp: [host], cacheFolder: newFolder(), ...options };
  const files = async (more = {}) => pathsOf((await pull(newStore({ ...settings, ...more }), `${host}/app`)).files);
  return { host, files, cacheFolder: settings.cacheFolder };
}

it.each([
  ['busybox', 'registry-1.docker.io', 'library/busybox', 'latest'],
  ['docker.io/labring/helm:v3', 'registry-1.docker.io', 'labring/helm', 'v3'],
  [`localhost:5000/a/b:1@${digestOf('')}`, 'localhost:5000', 'a/b', digestOf('')],
])('parses %s', (reference, registry, repository, version) => {
  expect(parseReference(reference)).toEqual({ registry, repository, version });
});

it.each(['', 'Upper', 'a/../b', 'a:', 'a@sha256:1'])('refuses the reference "%s"', (reference) => {
  expect(() => parseReference(reference)).toThrow('not an image reference');
});

it("trades a helper's login for tokens, and shows none to the storage it is redirected to", async () => {
  const seenByStorage: unknown[] = [];
  const storage = await listen((request, response) =>
    response.end(seenByStorage.push(request.headers.authorization) && layer),
  );
  const tokens = await listen(({ url, headers }, response) => {
    const isRight = headers.authorization === `Basic ${btoa('me:pw')}` && url!.endsWith('repository%3Aapp%3Apull');
    response.writeHead(isRight ? 200 : 401).end('{"token":"t"}');
  });
  const { files } = await serve((request, response) => {
    const challenge = { 'www-authenticate': `Bearer realm="http://${tokens}/token",service="s"` };
    if (request.headers.authorization !== 'Bearer t') return response.writeHead(401, challenge).end();
    return isLayer(request) && response.writeHead(307, { location: `http://${storage}/blob` }).end();
  });
  await expect(files()).rejects.toMatchObject(failure('denied'));

  const folder = newFolder();
  writeFileSync(join(folder, 'config.json'), '{"credsStore":"test"}');
  writeFileSync(join(folder, 'docker-credential-test'), `#!/bin/sh\ncat >&2; echo '{"Username":"me","Secret":"pw"}'`, {
    mode: 0o755,
  });
  vi.stubEnv('DOCKER_CONFIG', folder).stubEnv('PATH', `${folder}:${process.env.PATH}`);
  expect(await files()).toEqual(['big']);
  expect(seenByStorage).toEqual([undefined]);
});

it('resumes for as long as a download gets further', async () => {
  const { files } = await serve(
    (request, response) => {
      const from = Number(/\d+/.exec(request.headers.range ?? '0'));
      if (!isLayer(request) || from > 80_000) return false;
      response.writeHead(from ? 206 : 200).write(layer.subarray(from, from + 20_000));
      return true;
    },
    { stallTimeoutMs: 150 },
  );
  expect(await files()).toEqual(['big']);
});

it('resumes what a dead process left', async () => {
  const ranges: unknown[] = [];
  const { files, cacheFolder } = await serve(
    (request) => void (isLayer(request) && ranges.push(request.headers.range)),
  );
  const draft = await new Cache(cacheFolder).draft(digestOf(layer).slice(7));
  writeFileSync(draft, layer.subarray(0, 700));
  renameSync(draft, draft.replace(`.${process.pid}.`, '.2147483647.'));
  expect(await files()).toEqual(['big']);
  expect(ranges).toEqual(['bytes=700-']);
  expect(readdirSync(join(cacheFolder, 'drafts'))).toEqual([]);
});

it.each<[string, Fault]>([
  ['silent for', () => true],
  ['answered 503', (_, response) => response.writeHead(503).end()],
  ['in a loop', (request, response) => response.writeHead(302, { location: request.url }).end()],
  ['not JSON', (_, response) => response.end('<html>')],
  [
    'does not match',
    (request, response, content) => request.url!.includes('sha256') && response.end(content.reverse()),
  ],
])('gives up with "%s"', async (message, fault) => {
  const { files } = await serve(fault, message === 'silent for' ? { stallTimeoutMs: 50 } : {});
  await expect(files()).rejects.toThrow(message);
});

it('speaks plain HTTP only on request, and through HTTP_PROXY', async () => {
  const { files, host } = await serve(() => false);
  const problem = { code: 'image-tls', next: expect.stringContaining(`--plain-http ${host}`) };
  await expect(files({ plainHttp: [] })).rejects.toMatchObject({ problem });
  vi.stubEnv('HTTP_PROXY', `http://me:pw@${await listen((_, response) => response.writeHead(407).end())}`);
  await expect(files()).rejects.toThrow('answered 407');
});

it('shares a cache between stores, and then works offline', async () => {
  let isDown = false;
  const { files } = await serve((_, response) => isDown && response.writeHead(503).end());
  expect(await Promise.all([files(), files(), files()])).toEqual([['big'], ['big'], ['big']]);
  isDown = true;
  expect(await files()).toEqual(['big']);
  await expect(files({ refresh: true })).rejects.toMatchObject(failure('unavailable'));
});

it('takes the login that sealos has stored, for the longest part of the name', async () => {
  const { files, host } = await serve(
    ({ headers }, response) =>
      headers.authorization !== `Basic ${btoa('me:pw')}` &&
      response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end(),
  );
  const folder = newFolder();
  const file = join(folder, 'containers/auth.json');
  mkdirSync(join(folder, 'containers'));
  vi.stubEnv('XDG_RUNTIME_DIR', folder);
  const wrong = { [host]: { auth: btoa('me:other') } };
  writeFileSync(file, JSON.stringify({ auths: wrong }));
  await expect(files()).rejects.toThrow(`to the login in ${file}`);
  writeFileSync(file, JSON.stringify({ auths: { ...wrong, [`${host}/app`]: { auth: btoa('me:pw') } } }));
  expect(await files()).toEqual(['big']);
});

it('follows a redirect from TLS to plain HTTP for a blob, and not for a manifest', async () => {
  const [key, certificate] = ['tls.key', 'tls.crt'].map((name) => join(newFolder(), name));
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
  execFileSync('openssl', [...request, '-keyout', key, '-out', certificate], { stdio: 'ignore' });
  const { host: storage } = await serve(() => false);
  let redirected = /blobs/;
  const server = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) }, ({ url }, response) => {
    const location = `http://${storage}${url}`;
    if (redirected.test(url)) response.writeHead(307, { location }).end();
    else void fetch(location).then(async (answer) => response.end(await answer.text()));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const get = (options) => pull(newStore(options), `127.0.0.1:${(server.address() as AddressInfo).port}/app`);

  await expect(get({})).rejects.toMatchObject({ problem: { next: expect.stringContaining('--registry-ca') } });
  expect(pathsOf((await get({ caFile: certificate })).files)).toEqual(['big']);
  redirected = /./;
  await expect(get({ caFile: certificate })).rejects.toThrow('without TLS');
});
