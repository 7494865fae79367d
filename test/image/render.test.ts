import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareSync } from 'bcryptjs';
import { expect, it } from 'vitest';
import type { FileTree } from '../../src/image/file-tree.js';
import { expandedLabel, hookCommand, imageCommands } from '../../src/image/render/commands.js';
import { imageEnv } from '../../src/image/render/env.js';
import { htpasswdLine, registrySettings } from '../../src/image/render/registry-settings.js';
import { applicationTree, registryTree, rootfsTree } from '../../src/image/render/trees.js';
import type { ImageConfig } from '../../src/model/desired.js';
import { patchConfig, rootfsConfig } from '../../tools/lab/images/configs.js';
import { packLayer } from '../../tools/lab/images/layout.js';
import { failure, imageOf, newFolder, pathsOf } from './samples.js';
import { symlink } from './tars.js';

const textAt = (tree: FileTree, path: string) => String(tree.find((file) => file.path === path)?.content);

async function labLayer(name: string): Promise<Buffer> {
  return readFileSync(
    (await packLayer(join(import.meta.dirname, '../../tools/lab/images', name), join(newFolder(), name))).path,
  );
}

it.each<[ImageConfig['strategy'], string, string, string]>([
  ['override', 'old', 'new', 'new'],
  ['insert', 'old', 'new', 'new\nold'],
  ['append', 'old', 'new', 'old\nnew'],
  [
    'merge',
    'a:\n  m: 0644\n  l: [1]\n  e:\n---\nb: "no"\n',
    'a:\n  l: []\n',
    'a:\n  m: 0644\n  l: []\n  e:\n---\nb: "no"\na:\n  l: []\n',
  ],
  ['merge', 'a: &x 1\nb: *x\n', 'a: 2', 'a: 2\nb: 1\n'],
  ['merge', 'a: &x\n  m: 1\nb: *x\n', 'b: {n: 2}', 'a:\n  m: 1\nb:\n  m: 1\n  n: 2\n'],
  ['merge', 'a: 1\n', '{b, c: !!binary YQ==}', 'a: 1\nb:\nc: !!binary YQ==\n'],
])('applies %s without changing the cache', async (strategy, before, data, after) => {
  const image = await imageOf([[['f', before]]]);
  const configs = [
    { name: 'c', path: 'f', data, strategy },
    { name: 'd', path: 'f', data: '', strategy, match: 'other' },
  ];
  expect(textAt(await applicationTree(image, { configs, env: {} }), 'f')).toBe(after);
  expect(readFileSync(join(image.folder, 'f'), 'utf8')).toBe(before);
});

it("applies the image's own Configs first, then renders three folders", async () => {
  const own = 'kind: Config\nspec: {path: etc/a.tmpl, data: own}';
  const image = await imageOf([
    [
      ['config.yml', own],
      ['charts/b.tmpl', '{{'],
      ['registry/c', ''],
    ],
  ]);
  const configs = [{ name: 'c', path: 'etc/a.tmpl', data: '{{ .x }}', strategy: 'append' as const }];
  const tree = await applicationTree(image, { configs, env: { x: '1' } });
  expect(pathsOf(tree)).toEqual(['charts/b.tmpl', 'config.yml', 'etc/a']);
  expect(textAt(tree, 'etc/a')).toBe('own\n1');
  expect(pathsOf(registryTree([image, image]))).toEqual(['c']);
});

it.each([
  ['names no anchor', 'passwd: *S3CRET'],
  ['names itself', 'a: &a [*a]'],
  [
    'doubles forty times',
    `a0: &a0 x\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')}`,
  ],
])('refuses an alias that %s', async (_, text) => {
  const tree = applicationTree(await imageOf([[['config.yml', text]]]), { configs: [], env: {} });
  await expect(tree).rejects.toMatchObject(failure('yaml'));
  await expect(tree).rejects.not.toThrow('S3CRET');
});

it.each(['../f', 'absolute/f', 'relative'])('refuses a Config for %s', async (path) => {
  const image = await imageOf([
    [
      ['absolute', symlink(newFolder())],
      ['relative', symlink('../f')],
    ],
  ]);
  const configs = [{ name: 'c', path, data: '', strategy: 'override' as const }];
  await expect(applicationTree(image, { configs, env: {} })).rejects.toMatchObject(failure('path'));
});

it("renders the lab's rootfs and patch for a host", async () => {
  const rootfs = await imageOf([await labLayer('rootfs')], rootfsConfig('1.34.3', 'lab.invalid/pause:1'));
  const patch = await imageOf([await labLayer('patch')], patchConfig);
  const env = imageEnv([rootfs.info, patch.info], {
    flags: { note: 'flag', registryPassword: 'a"b', SEALOS_SYS_CRI_ENDPOINT: 'dropped' },
    host: { note: 'host' },
    roles: ['master', 'registry'],
  });
  const tree = await rootfsTree([rootfs, patch], { configs: [], env });
  expect(textAt(tree, 'etc/lab-release')).toBe('kubernetes=v1.34.3\nroles=master,registry\nnote=host\npatch=patched\n');
  expect(await registrySettings(tree)).toMatchObject({ domain: 'sealos.hub', port: 5000, password: 'a"b' });
  expect(env.SEALOS_SYS_CRI_ENDPOINT).not.toBe('dropped');
});

it('hashes the registry login for htpasswd', async () => {
  const [name, hash = ''] = (await htpasswdLine({ username: 'admin', password: 'a:b' })).trimEnd().split(':');
  expect([name, compareSync('a:b', hash)]).toEqual(['admin', true]);
});

it('fills in commands and labels', async () => {
  const { info } = await imageOf([], { Entrypoint: ['a $(X)$(EMPTY) $(date) $$(X)'], Cmd: ['b'] });
  const env = { X: '1', EMPTY: '' };
  expect(imageCommands(info, env, ['c $(X) $(X $$'])).toEqual(['a 1 $(date) $(X)', 'c 1 $(X $']);
  expect(expandedLabel({ vip: '$X.${X}.$(X)' }, 'vip', env)).toBe('1.1.1');
  const hooks = (['init', 'clean', 'init-cri'] as const).map((hook) => hookCommand({ init: 'a.sh $X' }, hook));
  expect(hooks).toEqual(['bash a.sh $X', 'bash clean.sh', undefined]);
});

it('renders a .tpl file too, with .Env and .Values, and leaves one that is for another program', async () => {
  const image = await imageOf([
    [
      ['etc/a.conf.tpl', '{{ .x }} {{ .Env.x }} {{ .Values.y | default "none" }}'],
      ['manifests/chart/_helpers.tpl', '{{ define "a" }}{{ end }}'],
      ['scripts/other.tpl', '{{ unheardOf 1 }}'],
    ],
  ]);
  const warnings: string[] = [];
  const tree = await applicationTree(image, { configs: [], env: { x: '1' }, warn: (text) => warnings.push(text) });
  expect(pathsOf(tree)).toEqual(['etc/a.conf', 'manifests/chart/_helpers.tpl', 'scripts/other.tpl']);
  expect(textAt(tree, 'etc/a.conf')).toBe('1 1 none');
  expect(warnings).toEqual([expect.stringContaining('scripts/other.tpl is not rendered')]);
});
