import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { FIXTURES, STATE_KEY } from '../compatibility/release.js';
import { scratch } from '../state/fixtures.js';

/** Runs beside a recorded cluster whose hosts refuse every connection. */
function muster(command: string, ...args: string[]) {
  const cwd = scratch();
  cpSync(FIXTURES, cwd, { recursive: true });
  const env = { HOME: cwd, MUSTER_HOME: join(cwd, 'home'), MUSTER_STATE_KEY: STATE_KEY };
  const words = [...command.split(' '), '-c', 'prod', '-f', 'Clusterfile', ...args];
  return execa(join(import.meta.dirname, '../../bin/muster.js'), words, { cwd, env, reject: false });
}

describe('exec', () => {
  it.each([
    [['shutdown', '-r', 'now'], "'shutdown -r now'"],
    [['sleep', '5'], "'sleep 5'"],
    [['grep', '-c', 'a b', 'file'], `'grep -c '\\''a b'\\'' file'`],
  ])('refuses %j before it tries any host, and shows the quoted form', async (words, quoted) => {
    const { exitCode, stdout, stderr } = await muster('exec', '--', ...words);
    expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
    expect(stderr).toContain(`Nothing was run.\nFor one command, put all of it in quotes: ${quoted}`);
  });

  it.each([
    [['echo', 'hello', 'world'], true],
    [['df -h', 'uptime'], false],
  ])('goes on with %j, and warns if they look like one command', async (words, warns) => {
    const { stdout, stderr } = await muster('exec', '--ips', 'h21', '--', ...words);
    expect(stdout).toContain('h21 | failed, with exit code 255');
    expect(stderr.includes('These run as')).toBe(warns);
  });
});

it('says what --user means to kubeconfig', async () => {
  expect((await muster('kubeconfig', '--user', 'alice')).stderr).toContain('--user names the SSH login');
  expect((await muster('kubeconfig')).stderr).not.toContain('--user');
});

it.each([
  [['--for', 'system:admin'], 'system:admin is reserved'],
  [['--for', 'alice', '--group', 'dev', 'system:masters'], 'system:masters is reserved'],
  [['--for', 'alice', '--group', 'kubeadm:cluster-admins'], 'kubeadm:cluster-admins is reserved'],
  [['--for', ''], '"" cannot name a person'],
  [['--for', ' system:admin'], 'cannot name a person'],
  [['--for', 'alice', '--ttl', '5m'], 'less than 10m'],
  [['--for', 'alice', '--ttl', '31d'], 'at most 30d'],
  [['--ttl', '1h'], 'need --for'],
  [['--group', 'dev'], 'need --for'],
])('prints no kubeconfig for %j', async (flags, why) => {
  expect(await muster('kubeconfig', ...flags)).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining(why),
  });
});

it("does not fall back on the administrator's kubeconfig when a person's cannot be issued", async () => {
  expect(await muster('kubeconfig', '--for', 'alice')).toMatchObject({ exitCode: 1, stdout: '' });
});

it.each(['gone/', 'gone/prod.backup'])('refuses a backup to %s before it asks for a snapshot', async (output) => {
  expect(await muster('etcd backup', '-o', output)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('there is no folder gone'),
  });
});
