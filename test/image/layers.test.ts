import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import fc from 'fast-check';
import { Pax } from 'tar';
import { expect, it } from 'vitest';
import { fileInMemory } from '../../src/image/file-tree.js';
import { tarOf } from '../../src/image/tar-stream.js';
import { OperatorError } from '../../src/model/problem.js';
import { failure, imageOf, newFolder, pathsOf, rootfsLabels } from './samples.js';
import { type Entry, flattenTars, hardlink, symlink, tar } from './tars.js';

it.each<[string, Entry[][], string[]]>([
  [
    'an opaque folder keeps its own layer',
    [
      [['a/old', '']],
      [
        ['a/new', ''],
        ['a/.wh..wh..opq', ''],
      ],
    ],
    ['a/new'],
  ],
  [
    'a whiteout takes a whole folder',
    [
      [
        ['a/b/c', ''],
        ['d', ''],
      ],
      [['.wh.a', '']],
    ],
    ['d'],
  ],
  [
    'a whiteout follows no link',
    [
      [
        ['a', symlink('b')],
        ['b/c', ''],
      ],
      [['a/.wh..wh..opq', '']],
    ],
    ['a', 'b/c'],
  ],
  [
    'the root is the image',
    [
      [
        ['/a', ''],
        ['l', symlink('/b')],
      ],
      [['l/c', '']],
    ],
    ['a', 'b/c', 'l'],
  ],
  ['hard links reach lower layers', [[['a', 'x']], [['b', hardlink('a')]]], ['a', 'b']],
  [
    'devices are skipped',
    [
      [
        ['null', { type: 'CharacterDevice' }],
        ['a', ''],
      ],
    ],
    ['a'],
  ],
])('%s', async (_, layers, expected) => {
  expect(pathsOf((await imageOf(layers)).files)).toEqual(expected);
});

it.each<[string, Entry[] | Buffer]>([
  ['a path that climbs out', [['a/../../b', '']]],
  ['a hard link to nothing', [['a', hardlink('/missing')]]],
  [
    'a loop',
    [
      ['a', symlink('a')],
      ['a/b', ''],
    ],
  ],
  ['a cut file', tar([['a', 'x'.repeat(2000)]]).subarray(0, 1000)],
  ['noise', Buffer.alloc(2048, 'noise')],
])('refuses %s', async (_, layer) => {
  await expect(imageOf([layer])).rejects.toMatchObject(failure('malformed'));
});

it.each([
  ['distribution', { 'apps.sealos.io/distribution': 'k3s' }],
  ['format-version', { 'sealos.io.version': 'v2' }],
])('refuses an unsupported %s', async (code, labels) => {
  await expect(imageOf([], { Labels: { ...rootfsLabels, ...labels } })).rejects.toMatchObject(failure(code));
});

it.each([
  ['in its entries', 70, 'a'.repeat(1_000_000)],
  ['in the folders that they imply', 50, '/a'.repeat(1500)],
])('refuses a layer with too much name %s', async (_, length, tail) => {
  const entry = tar([['short', '']]).subarray(0, 512);
  const blocks = Array.from({ length }, (_, index) => [new Pax({ path: index + tail }).encode(), entry]);
  await expect(flattenTars(newFolder(), [Buffer.concat(blocks.flat())])).rejects.toMatchObject(failure('too-large'));
});

it('keeps random layers inside their folder', async () => {
  const outside = newFolder();
  writeFileSync(join(outside, 'a'), 'untouched');
  const name = fc.constantFrom('a', 'a', 'a', 'b', 'b', 'b', '..', '.', '.wh.a', '.wh..wh..opq');
  const path = fc.oneof(
    { weight: 5, arbitrary: fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/')) },
    fc.constantFrom(outside, `${outside}/a`),
  );
  const content = fc.oneof(
    fc.constant('new'),
    path.map(symlink),
    path.map(symlink),
    fc.constantFrom({ type: 'Directory' as const }, hardlink('a'), hardlink(`${outside}/a`)),
  );
  const layers = fc.uniqueArray(fc.array(fc.tuple(path, content), { minLength: 1, maxLength: 4 }).map(tar), {
    maxLength: 3,
    selector: String,
  });

  const property = fc.asyncProperty(layers, async (tars) => {
    const image = await flattenTars(newFolder(), tars).catch(
      (error: unknown) => void expect(error).toBeInstanceOf(OperatorError),
    );
    for (const file of image?.files ?? []) {
      const parent = dirname(join(realpathSync(image!.folder), file.path));
      expect(realpathSync(parent)).toBe(parent);
    }
    expect(readdirSync(outside)).toEqual(['a']);
    expect(readFileSync(join(outside, 'a'), 'utf8')).toBe('untouched');
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

it('streams a subset as a tar of the promised length', async () => {
  const big = 'x'.repeat(2_500_001);
  const long = `a/${'é'.repeat(90)}`;
  const { files } = await imageOf([
    [
      ['a/big', big],
      ['a/link', symlink('big')],
      ['skipped', ''],
    ],
  ]);
  const stream = tarOf([...files, fileInMemory(long, 'long', 0o600)], ({ path }) => path.startsWith('a/'));
  const input = await buffer(stream.open());
  expect(input.length).toBe(stream.bytes);

  const cwd = newFolder();
  expect((await execa({ input, cwd })`tar --extract`).stderr).toBe('');
  expect(readdirSync(cwd)).toEqual(['a']);
  expect(readFileSync(join(cwd, 'a/link'), 'utf8') === big).toBe(true);
  expect(readFileSync(join(cwd, long), 'utf8')).toBe('long');
});
