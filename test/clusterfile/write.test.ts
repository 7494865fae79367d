import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { withHostsAdded } from '../../src/clusterfile/edit/add-hosts.js';
import { generateClusterfile } from '../../src/clusterfile/edit/generate.js';
import { withImages } from '../../src/clusterfile/edit/set-images.js';
import { writeClusterfileText } from '../../src/clusterfile/file.js';
import { parseHostList } from '../../src/clusterfile/host-list.js';
import { folderWith } from './folder.js';
import { addressesOf, clusterOf, MASTER, PATH, withGroups, withSpec } from './samples.js';

it('adds hosts to a plain group of their role, once', () => {
  const before = withGroups(MASTER, '- roles: [node, amd64]', '  ips:', '  - w1 # rack 2');
  const after = withHostsAdded(before, PATH, 'node', ['w1', 'w2:2222']);
  expect(after).toBe(`${before}    - w2:2222\n`);
  expect(withHostsAdded(after, PATH, 'node', ['w2'])).toBe(after);
  expect(() => withHostsAdded(after, PATH, 'master', ['w2'])).toThrow(/lists w2 as a node/);
});

it.each([
  `${withGroups(`${MASTER} # first`)}---\nkind: Settings\n`,
  withGroups(MASTER).trimEnd().replaceAll('\n', '\r\n'),
  withGroups('- roles: [master]', '  ips: [m1]', '  ssh:', '    pkData: |', '      key', 'image: a'),
  withSpec('hosts: [{ips: [m1], roles: [master]}]'),
])('gives a login a group of its own: %$', (before) => {
  const login = { user: 'ops', password: '007: #', keyData: 'a\nb\n' };
  expect(clusterOf(withHostsAdded(before, PATH, 'node', ['[2001:db8::1]:22'], login)).hosts[1]?.login).toEqual({
    ...login,
    port: 22,
  });
});

it.each([
  [[], ['image: ["a", "b"]']],
  [['image:'], ['image: ["a", "b"]']],
  [['image: [] # none'], ['image: ["a", "b"] # none']],
  [['image: a'], ['image: [a, b]']],
  [['image: [b, a, c]'], ['image: [a, b]']],
  [
    ['image:', '- old # goes', '- a # stays'],
    ['image:', '- a # stays', '- b'],
  ],
])('sets the images of %j', (before, after) => {
  expect(withImages(withSpec(...before, 'hosts:', MASTER), PATH, ['a', 'b'])).toBe(
    withSpec(...after, 'hosts:', MASTER),
  );
});

it('creates a private file, and keeps the encoding of an existing one', async () => {
  const path = folderWith({})('F');
  await writeClusterfileText(path, 'a');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  writeFileSync(path, '\uFEFFa', 'utf16le');
  await writeClusterfileText(path, 'é');
  expect(readFileSync(path, 'utf16le')).toBe('\uFEFFé');
});

it('generates groups by role and login, without the values of references', () => {
  const login = { user: 'ops', password: 'S3CRET', references: { password: { from: 'env', source: 'P' } } } as const;
  const text = generateClusterfile({
    ...{ name: 'demo', images: ['k:1'], login, env: { A: 'b' }, command: ['run'] },
    hosts: [
      { endpoint: 'w1', role: 'node' },
      { endpoint: 'w2', role: 'node', login: { password: 'no' } },
      { endpoint: 'w3', role: 'node', login },
      { endpoint: 'm1', role: 'master' },
    ],
    documents: [{ kind: 'Settings', balancerImage: 'lb' }],
  });
  expect(text).not.toContain('S3CRET');
  expect(addressesOf(text)).toEqual(['m1', 'w1', 'w3', 'w2']);
  expect(clusterOf(text)).toMatchObject({
    env: { A: 'b' },
    command: ['run'],
    settings: { balancerImageIsChosen: true },
  });
});

it('expands a host list, without network and broadcast addresses', () => {
  expect(parseHostList('m1:22, 192.0.2.1-192.0.2.2,192.0.2.0/30,192.0.2.8/31,')).toEqual([
    ...['m1:22', '192.0.2.1', '192.0.2.2', '192.0.2.8', '192.0.2.9'],
  ]);
});

it.each([
  ['10.0.0.0/8', /more than 20,000/],
  ['2001:db8::/126', /IPv4 CIDR/],
  ['m1:22,m1:23', /two ports/],
])('refuses the host list %s', (text, message) => {
  expect(() => parseHostList(text)).toThrow(message);
});
