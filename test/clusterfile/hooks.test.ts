import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { watchDigest } from '../../src/session/last-apply.js';
import { folderWith } from './folder.js';

const FILES = { 'mount.sh': '#!/bin/sh\nmount -a\n', 'windows.sh': 'true\r\n', program: '\0ELF' };

const read = (hooks: string, files = FILES) =>
  parseClusterfile(
    `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.11], roles: [master] }] }
---
apiVersion: muster/v1
kind: Settings
hooks: [${hooks}]`,
    folderWith(files)('Clusterfile'),
  ).cluster;

it('reads a script from beside the Clusterfile, and takes anything else for a command', () => {
  const { settings } = read(
    '{ on: before-join, roles: [node], run: ./mount.sh }, { on: after-remove, run: /opt/bye now, timeout: 90s }',
  );
  expect(settings.hooks).toEqual([
    { on: 'before-join', roles: ['node'], file: './mount.sh', script: FILES['mount.sh'] },
    { on: 'after-remove', roles: ['master', 'node'], script: '/opt/bye now', timeoutMs: 90_000 },
  ]);
});

it.each([
  ['{ run: "true" }', 'needs "on"'],
  ['{ on: before-joining, run: "true" }', 'before-join'],
  ['{ on: before-join }', 'needs "run"'],
  ['{ on: before-join, run: "true", roles: [gpu] }', 'master'],
  ['{ on: before-join, run: "true", roles: [] }', 'would never run'],
  ['{ on: before-join, run: "true", timeout: 2d }', 'at most 24h'],
  ['{ on: before-join, command: "true" }', 'run'],
  ['{ on: before-join, run: ./gone.sh }', 'there is no such file'],
  ['{ on: before-join, run: ./ }', 'it is not a file'],
  ['{ on: before-join, run: ./mount.sh --all }', 'takes no arguments'],
  ['{ on: before-join, run: mount.sh }', 'write ./mount.sh'],
  ['{ on: before-join, run: ./windows.sh }', 'line endings'],
  ['{ on: before-join, run: ./program }', 'not text'],
])('refuses %s', (hook, words) => {
  expect(() => read(hook)).toThrow(words);
});

it("lets watch tell that a teammate's script is another", () => {
  const digest = (script: string) =>
    watchDigest(read('{ on: before-join, run: ./mount.sh }', { ...FILES, 'mount.sh': script }), 'lineage');
  expect(digest('true')).toBe(digest('true'));
  expect(digest('true')).not.toBe(digest('false'));
});
