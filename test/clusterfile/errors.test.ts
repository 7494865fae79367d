import { describe, expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { POD_DELETION_POLICIES } from '../../src/model/settings.js';
import {
  addressesOf,
  errorsOf,
  HEADER,
  MASTER,
  PATH,
  warningsOf,
  withDocument,
  withGroups,
  withSpec,
} from './samples.js';

const withIp = (ip: string) => withGroups('- roles: [master]', '  ips:', `  - ${ip}`);
const valid = withGroups(MASTER);

it.each([
  ['an empty file', '# nothing\n', /^1:1: The file is empty/],
  ['no Cluster', 'kind: Settings\n', /^1:1: No document has "kind: Cluster"/],
  ['no kind', 'just words\n', /^1:1: This document has no kind/],
  ['a misspelt kind', withDocument('Setting'), /^8:7: .*Did you mean "Settings"/],
  ['two of a kind', `${valid}---\n${valid}`, /^8:1: .*second Cluster document; the first is on line 1/],
  ['a log line', `2025-01-05T10:00:00 info generating\n${valid}`, /^1:1: .*log output.*Delete it/],
  ['colour codes', `\u001B[32m${valid}`, /^1:1: .*colour codes/],
  ['a tag that changes a list', valid.replace('[master]', '!!omap [master]'), /^6:\d+: YAML tags are not supported/],
  ['a merge conflict', `${valid}<<<<<<< HEAD\n`, /^7:1: .*merge conflict/],
  ['a template', valid.replace('demo', '"{{ .Values.name }}"'), /^3:19: Unrendered Go template \(first at line 3\)/],
  ['a template without values', withSpec('image: {{ .image }}'), /^5:11: .*unrendered Go template/],
  ['a no-break space', valid.replace('kind: ', 'kind:\u00A0'), /^2:1: .*no-break space/],
  ['a full-width colon', valid.replace('kind: ', 'kind\uFF1A'), /^2:1: .*full-width colon/],
  ['a tab', `${HEADER}\thosts: []\n`, /^5:1: .*spaces, not tabs/],
  ["sealer's schema", 'apiVersion: old.example/v1\nkind: Cluster\nspec: {masters: {}}', /^1:13: .*masters.ipList/],
  ['no name', valid.replace('name: demo', ''), /^3:11: metadata.name is missing/],
  ['a name that is a path', valid.replace('demo', '../up'), /^3:18: metadata.name must be/],
  ['no spec.hosts', withSpec('image: [a]'), /^5:3: spec.hosts is missing/],
  ['no hosts', withSpec('hosts: []'), /^5:10: spec.hosts lists no hosts/],
  ['no master', valid.replace('master', 'node'), /^6:3: No host has the role master/],
  ['no known role', valid.replace('master', 'Mastre'), /^6:31: .*Did you mean "master"/],
  ['another word for a role', valid.replace('master', 'worker'), /Did you mean "node"/],
  ['a spare that is a master', valid.replace('master', 'master, spare'), /^6:31: .*cannot also be a master/],
  ['an address twice', withGroups(MASTER, '- {ips: ["192.0.2.1:23"], roles: [node]}'), /^7:12: .*twice.*line 6/],
  ['a CIDR', withIp('192.0.2.0/29'), /^8:7: .*CIDR.*192\.0\.2\.1-192\.0\.2\.6/],
  ['a leading zero', withIp('192.0.2.010'), /^8:7: .*leading zero/],
  ['a backward range', withIp('192.0.2.9-192.0.2.1'), /backwards/],
  ['a short range', withIp('192.0.2.1-9'), /both ends in full/],
  ['a bad port', withIp('192.0.2.1:70000'), /port from 1 to 65535/],
  ['two addresses in one entry', withIp('192.0.2.1,192.0.2.2'), /entry of its own/],
  ['bare brackets', withIp('[2001:db8::1]:22'), /^8:\d+: Put an IPv6 address in quotes/],
  ['env as a mapping', withSpec('env: [{key: A}]', 'hosts:', MASTER), /^5:9: spec.env\[0\] is a mapping.*NAME=value/],
  ['a key twice', withSpec('ssh: {user: a, User: b}', 'hosts:', MASTER), /^5:18: Duplicate key "User"/],
  ['an unknown ssh key', withSpec('ssh: {password: x}', 'hosts:', MASTER), /^5:9: .*Did you mean "passwd"/],
  ['a key of Object', withSpec('ssh: {__proto__: x}', 'hosts:', MASTER), /^5:9: Unknown key "__proto__"/],
  ['an unknown setting', withDocument('Settings', 'drain: {timout: 1m}'), /^9:9: .*Did you mean "timeout"/],
  ['a duration without a unit', withDocument('Settings', 'drain: {timeout: 300}'), /^9:18: .*with its unit/],
  ['a bad subnet', withDocument('ClusterConfiguration', 'networking: {podSubnet: 10.0.0.0}'), /^9:25: .*CIDR/],
])('refuses %s', (_, text, error) => {
  expect(errorsOf(text)).toEqual([expect.stringMatching(error)]);
});

it.each(['', '""', 'delete-everything'])('lists the policies when given %j', (policy) => {
  const errors = errorsOf(withDocument('Settings', `nodeDownPodDeletionPolicy: ${policy}`));
  expect(errors).toEqual([expect.stringContaining(POD_DELETION_POLICIES.join(', '))]);
});

it('reports every error at once, in the order of the file', () => {
  const text = `kind: Settings\nfailover: {enabled: maybe}\n---\n${withGroups('- {ips: [w1, w1], roles: [node], shh: {}}')}`;
  expect(() => parseClusterfile(text, PATH)).toThrow(
    [
      `${PATH}:2:21: Settings.failover.enabled must be true or false.`,
      `${PATH}:9:3: No host has the role master.`,
      `${PATH}:9:16: w1 is listed twice; it is also on line 9.`,
      `${PATH}:9:36: Unknown key "shh" in spec.hosts[0]. Did you mean "ssh"?`,
    ].join('\n'),
  );
});

describe('a secret', () => {
  const lines = withSpec('ssh:', '  user: root', '  port: 22', 'env:', '- A=1', 'hosts:', '- ips:', '  - 192.0.2.1')
    .concat('    roles:\n    - master\n---\nkind: Settings\ndrain:\n  timeout: 1m\n')
    .split('\n');
  const slips = [
    ...['passwd: S3CRET', 'pasword: S3CRET', 'passwd:S3CRET', 'passwd S3CRET', 'passwd=S3CRET', '- passwd: S3CRET'],
    ...['*', '!', '&', '@', '%', '|', '"', '"\\', '[', '{', 'a: '].map((start) => `passwd: ${start}S3CRET`),
    'ssh: {passwd: a,S3CRET}',
  ];

  it.each(slips)('is not repeated, wherever %j lands', (slip) => {
    for (let line = 0; line < lines.length; line++) {
      for (let indent = 0; indent <= 8; indent++) {
        const text = lines.toSpliced(line, 0, ' '.repeat(indent) + slip).join('\n');
        const errors = errorsOf(text);
        expect((errors.length > 0 ? errors : warningsOf(text)).join('\n')).not.toMatch(/S3CRET/i);
      }
    }
  });

  it.each(['&abc', '!abc', '*abc'])('is not silently lost when YAML takes %s for markup', (password) => {
    const errors = errorsOf(withSpec('ssh:', `  passwd: ${password}`, 'hosts:', MASTER));
    expect(errors).toEqual([expect.stringMatching(/^6:.*put it in quotes/)]);
  });
});

describe('limits', () => {
  it('reads 20,000 hosts, each in a group of its own, and no more', () => {
    const groups = Array.from({ length: 19_999 }, (_, n) => `  - {ips: [w${n}], roles: [node], ssh: *login}\n`).join(
      '',
    );
    const text = withSpec('ssh: &login {user: ops}', 'hosts:', MASTER) + groups;
    expect(addressesOf(text)).toHaveLength(20_000);
    expect(errorsOf(`${text}  - {ips: [last], roles: [node]}`)).toEqual([expect.stringMatching(/than 20,000 hosts/)]);
  });

  it.each([
    ['stray brackets', valid + ']\n'.repeat(10_000)],
    ['stray commas', withGroups(`- {roles: [master], ips: [a${'\n      ,'.repeat(10_000)}]}`)],
    ['bad addresses', withGroups(`- {roles: [master], ips: [${'1.2, '.repeat(10_000)}]}`)],
  ])('stops after 100 %s', (_, text) => {
    const errors = errorsOf(text);
    expect([errors.length, errors.at(-1)]).toEqual([101, expect.stringMatching(/more than 100 errors/)]);
  });

  const variables = Array.from({ length: 1500 }, (_, n) => `V${n}=1`);
  const groupsWithEnv = variables.map((variable, n) => `- {ips: [w${n}], roles: [node], env: [${variable}]}`);
  const endless = '1s'.repeat(4_000_000);
  const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');

  it.each([
    ['a huge range', withIp('0.0.0.0-255.255.255.255'), /^8:7: .*more than 20,000 hosts/],
    [
      'a long env in many groups',
      withSpec(`env: [${variables.join()}]`, 'hosts:', ...groupsWithEnv),
      /env is too long/,
    ],
    ['an endless duration', withDocument('Settings', `drain: {timeout: ${endless}}`), /must be a duration/],
    ['the same for Go', withDocument('KubeletConfiguration', `syncFrequency: ${endless}`), /must be a duration/],
    ['runaway aliases', `a0: &a0 x\n${doubling}${valid}`, /aliases expand/],
    ['an alias to itself', `a: &a [*a]\n${valid}`, /names no anchor/],
    ['deep nesting', `a: ${'['.repeat(100_000)}`, /nested more than/],
    ['too many values', `a: [${'x,'.repeat(600_000)}]`, /more than 500,000 keys and values/],
    ['endless blank lines', '\n'.repeat(3_100_000), /more lines and punctuation/],
    ['endless documents', '---\n'.repeat(2_000_000), /more than 2,000 document markers/],
    ['endless ends of documents', valid + '...\n'.repeat(1_000_000), /more than 2,000 document markers/],
    ['endless directives', '%A\n'.repeat(1_000_000), /more than 2,000 document markers/],
    ['endless empty items', '-\n'.repeat(1_000_000), /more lines and punctuation/],
    ['endless empty keys', '?\n'.repeat(1_000_000), /more lines and punctuation/],
    ['endless commas', `a: [${','.repeat(2_000_000)}]`, /more lines and punctuation/],
    ['endless anchors', `a: ${'&a '.repeat(1_000_000)}`, /more lines and punctuation/],
    ['endless escapes', `a: "${'\\q'.repeat(600_000)}"`, /more than 500,000 backslash escapes/],
    [
      'endless unknown keys',
      valid + Array.from({ length: 26_000 }, (_, n) => `unknown${n}: 1\n`).join(''),
      /more than 25,000 mistakes/,
    ],
    ['endless braces', '{{'.repeat(4_000_000), /nested more than/],
    ['more than 8 MiB', valid + '#'.repeat(8 * 2 ** 20), /larger than 8 MiB/],
  ])('refuses %s', (_, text, error) => {
    expect(errorsOf(text)).toEqual([expect.stringMatching(error)]);
  });
});
