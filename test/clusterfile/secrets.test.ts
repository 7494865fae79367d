import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { SecretResolver } from '../../src/clusterfile/secrets.js';
import { folderWith } from './folder.js';
import { clusterOf, errorsOf, MASTER, withSpec } from './samples.js';

async function resolveSecrets(cluster, context) {
  const resolver = new SecretResolver(context);
  return { cluster: await resolver.fill(cluster), warnings: resolver.warnings };
}

const withSsh = (ssh: string) => withSpec(`ssh: {${ssh}}`, 'hosts:', '- {ips: [m1, m2, m3], roles: [master]}');

it("lets a group's source of a secret replace that of spec.ssh", () => {
  const group = '- {ips: [w1], roles: [node], ssh: {passwd: own, sudoPasswdFile: sudo}}';
  const text = withSpec('ssh: {passwdEnv: P, sudoPasswd: s, proxyJump: "a@b:22"}', 'hosts:', MASTER, group);
  expect(clusterOf(text).hosts.map(({ login }) => login)).toStrictEqual([
    { proxyJump: 'a@b:22', sudoPassword: 's', references: { password: { from: 'env', source: 'P' } } },
    { proxyJump: 'a@b:22', password: 'own', references: { sudoPassword: { from: 'file', source: '/site/sudo' } } },
  ]);
});

it('refuses two sources of one secret', () => {
  expect(errorsOf(withSsh('passwd: a, passwdEnv: B'))).toEqual([expect.stringMatching(/passwd and passwdEnv give/)]);
});

it('resolves each reference once, less one newline', async () => {
  const at = folderWith({ key: 'k\n\n' });
  const text = withSsh('passwdEnv: P, pkPasswdFile: key, sudoPasswdCommand: "echo run >> log; echo $P$P"');
  const { cluster } = await resolveSecrets(parseClusterfile(text, at('F')).cluster, { env: { P: 'p' }, cwd: at('') });
  expect(cluster.hosts[2]?.login).toMatchObject({ password: 'p', keyPassphrase: 'k\n', sudoPassword: 'pp' });
  expect(readFileSync(at('log'), 'utf8')).toBe('run\n');
});

it.each([
  ['passwdEnv: ABSENT', /variable "ABSENT": it is not set/, undefined],
  ['passwdFile: absent', /file "\/site\/absent": .*ENOENT/, undefined],
  ['passwdCommand: "echo $P; exit 3"', /^No secret from the passwdCommand of m1: it exited with 3\.$/, undefined],
  ['passwdCommand: "while echo; do sleep 1; done | cat"', /it took too long/, 100],
])('warns about %s', async (ssh, warning, timeoutMs) => {
  const before = clusterOf(withSsh(ssh));
  const context = { env: { P: 'S3CRET', PATH: process.env.PATH }, cwd: folderWith({})(''), timeoutMs };
  expect(await resolveSecrets(before, context)).toEqual({
    cluster: before,
    warnings: [expect.stringMatching(warning)],
  });
});

it.each([
  [Buffer.from('\uFEFFpäss\r\n'), 'päss', []],
  [Buffer.from('\uFEFFpäss\r\n', 'utf16le'), 'päss', []],
  [Buffer.from('päss', 'latin1'), undefined, [expect.stringContaining('line 1 has bytes that are not UTF-8')]],
  [Buffer.from('pass', 'utf16le'), undefined, [expect.stringContaining('UTF-16 with no byte order mark')]],
])('decodes a secret by its BOM, and never garbles one (%#)', async (bytes, password, warnings) => {
  const at = folderWith({});
  writeFileSync(at('secret'), bytes);
  for (const ssh of ['passwdFile: secret', 'passwdCommand: cat secret']) {
    const { cluster } = parseClusterfile(withSsh(ssh), at('F'));
    const resolved = await resolveSecrets(cluster, { env: { PATH: process.env.PATH }, cwd: at('') });
    expect([resolved.cluster.hosts[0].login.password, resolved.warnings]).toEqual([password, warnings]);
  }
});

it('keeps the state key from a command', async () => {
  const before = clusterOf(withSsh(`passwdCommand: 'echo "$P \${MUSTER_STATE_KEY-unset}"'`));
  const { cluster } = await resolveSecrets(before, { env: { P: 'p', MUSTER_STATE_KEY: 'k' }, cwd: folderWith({})('') });
  expect(cluster.hosts[0].login.password).toBe('p unset');
});
