import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { MUSTER } from '../../tools/lab/operator.js';
import { scratch } from '../state/fixtures.js';

/** Every command here ends before it would contact a host or a registry. */
function desk() {
  const cwd = scratch();
  const env = { HOME: cwd, MUSTER_HOME: join(cwd, 'state') };
  return { cwd, muster: (line: string) => execa(MUSTER, line.split(' '), { cwd, env, reject: false }) };
}

describe('gen', () => {
  it('prints a Clusterfile with its lists, ranges and CIDRs, and further documents', async () => {
    const { cwd, muster } = desk();
    writeFileSync(join(cwd, 'more.yaml'), 'apiVersion: muster/v1\nkind: Settings\nbalancerImage: haproxy:3\n');
    const { stdout } = await muster(
      'gen ./k8s.tar ./app.tar --cluster east --masters 127.0.0.1:2200 --nodes 127.0.1.1-127.0.1.2,127.0.2.0/30 ' +
        '-u ops -p secret -e A=b=c --cmd true --config-file more.yaml',
    );
    const { cluster } = parseClusterfile(stdout, 'Clusterfile');
    expect(cluster).toMatchObject({
      name: 'east',
      images: ['./k8s.tar', './app.tar'],
      env: { A: 'b=c' },
      command: ['true'],
      settings: { balancerImage: 'haproxy:3' },
    });
    expect(cluster.hosts[0]).toMatchObject({ role: 'master', login: { user: 'ops', password: 'secret', port: 2200 } });
    const workers = cluster.hosts.filter(({ role }) => role === 'node').map(({ address }) => address);
    expect(workers).toEqual(['127.0.1.1', '127.0.1.2', '127.0.2.1', '127.0.2.2']);
  });

  it('writes a file that only its owner reads, and never over another', async () => {
    const { cwd, muster } = desk();
    await muster('gen ./k8s.tar --masters 127.0.0.1 -p secret -o Clusterfile');
    expect(statSync(join(cwd, 'Clusterfile')).mode & 0o077).toBe(0);
    expect((await muster('gen ./other.tar --masters 127.0.0.1 -o Clusterfile')).exitCode).toBe(1);
    expect(readFileSync(join(cwd, 'Clusterfile'), 'utf8')).toContain('k8s.tar');
  });
});

it.each([
  ['build -t k8s:v1 .', 'does not build'],
  ['run ./k8s.tar', 'Give --masters'],
  ['gen ./k8s.tar --masters 127.0.0.9-127.0.0.1', 'Write hosts with commas between'],
  ['gen ./k8s.tar --masters 127.0.0.1 --nodes 127.0.0.1', '127.0.0.1'],
  ['gen ./k8s.tar --masters 127.0.0.1 -e NAME', 'NAME=value'],
  ['add', 'Give --masters or --nodes'],
  ['delete --force', 'Give --masters or --nodes'],
  ['exec true', 'No cluster is on record'],
  ['load', 'No archive is named'],
  ['load -i missing.tar', 'missing.tar'],
  ['scp missing /opt', 'Cannot read missing'],
  ['import', 'Give --from'],
  ['import --sealos .', 'has no sealos Clusterfile'],
])('refuses muster %s, and keeps no state', async (line, words) => {
  const { cwd, muster } = desk();
  expect(await muster(line)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(words) });
  expect(existsSync(join(cwd, 'state'))).toBe(false);
});
