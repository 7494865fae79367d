import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { digestOf, hexOf } from '../../src/image/digest.js';
import { isSameName } from '../../src/image/reference.js';
import { archiveOf } from '../../tools/lab/images/layout.js';
import { failure, layoutOf, namedArchive, newFolder, newStore, pathsOf, pull, rootfsLabels } from './samples.js';
import { tar } from './tars.js';

/** Nothing listens there, so an image of this name can only come from this machine. */
const registry = '127.0.0.1:1';
const name = `${registry}/team/app:v1`;
const layer = tar([['greeting', 'hello']]);
const configOf = (bytes: Buffer, config = {}) =>
  JSON.stringify({ architecture: 'amd64', os: 'linux', config, rootfs: { diff_ids: [digestOf(bytes)] } });

function write(path: string, content: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

describe('load', () => {
  it('makes the name in an archive work without the archive or a registry', async () => {
    const cacheFolder = newFolder();
    const archive = await namedArchive([layer], name);
    expect(await newStore({ cacheFolder }).load(archive)).toMatchObject([{ name }]);
    rmSync(archive);
    expect(pathsOf((await pull(newStore({ cacheFolder }), name)).files)).toEqual(['greeting']);
  });

  it('asks for a name where the archive has none, and takes one', async () => {
    const [store, archive] = [newStore(), await archiveOf(await layoutOf([layer]))];
    await expect(store.load(archive)).rejects.toMatchObject({ problem: { next: expect.stringContaining('--name') } });
    await store.load(archive, name);
    expect(pathsOf((await pull(store, name)).files)).toEqual(['greeting']);
  });

  it('gives each image of a Docker archive its own name', async () => {
    const layers = { one: tar([['one', '1']]), two: tar([['two', '2']]) };
    const manifest = Object.keys(layers).map((key) => ({
      Config: `${key}.json`,
      Layers: [`${key}.tar`],
      RepoTags: [`${registry}/${key}:v1`],
    }));
    const members = Object.entries(layers).flatMap(([key, bytes]) => [
      [`${key}.json`, configOf(bytes)],
      [`${key}.tar`, bytes.toString()],
    ]);
    const archive = write(
      join(newFolder(), 'both.tar'),
      tar([['manifest.json', JSON.stringify(manifest)], ...members]),
    );

    const store = newStore();
    await expect(pull(store, archive)).rejects.toMatchObject(failure('ambiguous'));
    await expect(store.load(archive, name)).rejects.toMatchObject(failure('ambiguous'));
    await store.load(archive);
    expect(pathsOf((await pull(store, `${registry}/two:v1`)).files)).toEqual(['two']);
  });

  it('refuses an archive with a damaged layer, and keeps no name for it', async () => {
    const archive = await namedArchive([layer], name);
    writeFileSync(archive, readFileSync(archive, 'latin1').replace('hello', 'jello'), 'latin1');
    const store = newStore();
    await expect(store.load(archive)).rejects.toMatchObject(failure('malformed'));
    expect(await store.inspectLocal(name, 'amd64')).toBeUndefined();
  });
});

describe("sealos's store", () => {
  /** Lays one image out as the overlay driver does. Returns the path of its one file. */
  function writeStore(storedName: string, Labels = {}): string {
    const root = newFolder();
    vi.stubEnv('CONTAINERS_STORAGE_CONF', write(join(root, 'storage.conf'), `[storage]\ngraphroot = "${root}"\n`));
    const config = configOf(layer, { Labels });
    const id = hexOf(digestOf(config));
    write(join(root, 'overlay-images/images.json'), JSON.stringify([{ id, names: [storedName], layer: 'top' }]));
    write(join(root, 'overlay-images', id, `=${btoa(`sha256:${id}`)}`), config);
    const layers = [{ id: 'top', 'diff-digest': digestOf(layer), 'diff-size': layer.length }];
    write(join(root, 'overlay-layers/layers.json'), JSON.stringify(layers));
    const pieces = [
      { type: 2, payload: layer.subarray(0, 512).toString('base64') },
      { type: 1, name: 'greeting', size: 5 },
      { type: 2, payload: layer.subarray(517).toString('base64') },
    ];
    write(
      join(root, 'overlay-layers/top.tar-split.gz'),
      gzipSync(pieces.map((each) => JSON.stringify(each)).join('\n')),
    );
    return write(join(root, 'overlay/top/diff/greeting'), 'hello');
  }

  it('has the same image as an archive of it, whatever the compression', async () => {
    writeStore(name);
    const stored = await pull(newStore(), name);
    expect(readFileSync(stored.files[0].content, 'utf8')).toBe('hello');
    const archived = await pull(newStore(), await namedArchive([layer], name));
    expect(stored.info.digest).not.toBe(archived.info.digest);
    expect(stored.info.contentDigest).toBe(archived.info.contentDigest);
  });

  it.each(['localhost/team/app:v1', 'docker.io/team/app:v1'])('has team/app:v1 as %s', async (storedName) => {
    writeStore(storedName);
    expect(await newStore().inspectLocal('team/app:v1', 'amd64')).toMatchObject({ type: 'application' });
  });

  it('is passed over for another architecture, and with --pull', async () => {
    writeStore(name, rootfsLabels);
    expect(await newStore().inspectLocal(name, 'arm64')).toBeUndefined();
    await expect(pull(newStore({ refresh: true }), name)).rejects.toMatchObject(failure('unavailable'));
  });

  it('is not trusted once a file in it has changed', async () => {
    writeFileSync(writeStore(name), 'jello');
    await expect(pull(newStore(), name)).rejects.toMatchObject(failure('store'));
  });
});

it.each([
  ['labring/helm:v3', 'docker.io/labring/helm:v3', true],
  ['helm', 'docker.io/library/helm:latest', true],
  ['labring/helm:v3', 'localhost/labring/helm:v3', true],
  ['labring/helm:v3', 'labring/helm:v4', false],
  ['labring/helm:v3', 'example.com/labring/helm:v3', false],
])('takes %s and %s for one name: %s', (a, b, isSame) => {
  expect(isSameName(a, b)).toBe(isSame);
});
