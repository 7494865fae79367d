import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read.js';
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
  ['passwdCommand: "echo $P; exit 3"', /it exited with 3\.$/, undefined],
  ['passwdCommand: "while echo; do sleep 1; done | cat"', /it took too long/, 100],
])('warns about %s', async (ssh, warning, timeoutMs) => {
  const before = clusterOf(withSsh(ssh));
  const context = { env: { P: 'S3CRET', PATH: process.env.PATH }, cwd: folderWith({})(''), timeoutMs };
  expect(await resolveSecrets(before, context)).toEqual({
    cluster: before,
    warnings: [expect.stringMatching(warning)],
  });
});
