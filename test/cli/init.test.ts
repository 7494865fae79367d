import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { MUSTER } from '../../tools/lab/operator.js';
import { scratch } from '../state/fixtures.js';

function desk() {
  const cwd = scratch();
  const options = { cwd, env: { HOME: cwd, MUSTER_HOME: join(cwd, 'state') }, reject: false };
  const text = () => readFileSync(join(cwd, 'Clusterfile'), 'utf8');
  return {
    cwd,
    text,
    read: () => parseClusterfile(text(), 'Clusterfile'),
    init: (flags: string) => execa(MUSTER, ['init', ...flags.split(' ').filter(Boolean)], options),
    /** At a terminal, types each answer once its question has been asked. */
    answer(flags: string, answers: [question: string, typed: string][]) {
      const running = execa('script', ['-qec', `${MUSTER} init ${flags}`, '/dev/null'], options);
      const left = [...answers];
      let shown = '';
      running.stdout.on('data', (chunk) => {
        shown += chunk;
        if (!left[0] || !shown.includes(left[0][0])) return;
        shown = '';
        running.stdin.write(left.shift()[1]);
      });
      return running;
    },
  };
}

it("writes the README's Clusterfile with the README's command", async () => {
  const readme = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');
  const { init, text, read } = desk();
  const { stdout } = await init(/^muster init (-[^#\n]+)/m.exec(readme)[1]);
  expect(stdout).toContain('with 3 masters and 2 workers');
  expect(readme).toContain(text());
  expect(read().warnings).toEqual([]);
  expect(read().cluster.settings).toMatchObject({ install: { kubernetes: 'v1.36.4' }, network: { name: 'flannel' } });
});

it('writes the login, with a reference in place of a password', async () => {
  const { init, text, read } = desk();
  await init('--masters 127.0.0.1 --nodes 127.0.2.0/30 -u ops -i keys/prod --port 2200 --passwd-env SSH_PASSWORD');
  expect(text()).toContain('ssh: { user: ops, port: 2200, pk: ~/keys/prod, passwdEnv: SSH_PASSWORD }');
  expect(read().cluster.hosts.map(({ address }) => address)).toEqual(['127.0.0.1', '127.0.2.1', '127.0.2.2']);
  expect(read().cluster.settings.apiVip).toBeUndefined();
});

it('writes a password only when told to, in a private file', async () => {
  const { init, read, cwd } = desk();
  expect((await init('--masters 127.0.0.1 -p secret')).exitCode).toBe(1);
  expect((await init('--masters 127.0.0.1 --write-passwd a,b}#c')).stderr).toContain('in the clear');
  expect(read().cluster.hosts[0].login.password).toBe('a,b}#c');
  expect(statSync(join(cwd, 'Clusterfile')).mode & 0o077).toBe(0);
});

it('gives IPv6 hosts IPv6 subnets', async () => {
  const { init, read } = desk();
  await init('--masters 2001:db8::11,2001:db8::12,2001:db8::13 --api-vip 2001:db8::10 --network none');
  expect(read().cluster.kubeadm.cluster.networking).toMatchObject({ podSubnet: 'fd00:10:244::/56' });
});

it('never writes over a file, or through a link', async () => {
  const { init, cwd } = desk();
  symlinkSync('elsewhere', join(cwd, 'Clusterfile'));
  expect(await init('--masters 127.0.0.1')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('exists already'),
  });
  expect(readdirSync(cwd)).toEqual(['Clusterfile']);
});

it.each([
  ['', 'Give --masters'],
  ['--masters 192.0.2.11-192.0.2.13', 'or --api-vip none'],
  ['--masters 192.0.2.11-192.0.2.13 --api-vip 192.0.2.12', "error: 192.0.2.12 is a host's address"],
  ['--masters 192.0.2.11 --nodes 192.0.2.11', 'both a master and a worker'],
  ['--masters 192.0.2.11 --kubernetes latest', 'a version, such as'],
  ['--masters 192.0.2.11 -o no/such/folder', 'there is no folder'],
])('refuses init %s without a terminal, and writes nothing', async (flags, words) => {
  const { init, cwd } = desk();
  expect(await init(flags)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(words) });
  expect(readdirSync(cwd)).toEqual([]);
});

it('asks at a terminal, and again after a mistake', async () => {
  const { answer, read } = desk();
  const { exitCode } = await answer('', [
    ['Masters:', '192.0.2.11 192.0.2.12, 192.0.2.13\n'],
    ['Workers', '\n'],
    ['A free address', '192.0.2.11\n'],
    ['A free address', '192.0.2.10\n'],
    ['SSH user', 'ubuntu\n'],
    ['Name of', '\n'],
  ]);
  expect(exitCode).toBe(0);
  expect(read().cluster).toMatchObject({ name: 'default', settings: { apiVip: { address: '192.0.2.10' } } });
  expect(read().cluster.hosts.map(({ login }) => login.user)).toEqual(['ubuntu', 'ubuntu', 'ubuntu']);
});

it('writes nothing after Ctrl-C', async () => {
  const { answer, cwd } = desk();
  expect((await answer('--masters 192.0.2.11-192.0.2.13', [['A free address', '\x03']])).exitCode).toBe(130);
  expect(readdirSync(cwd)).toEqual([]);
});
