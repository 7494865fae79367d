import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, hookLog, makeBareScript } from '../../../tools/lab/images/build.js';
import { rootfsConfig } from '../../../tools/lab/images/configs.js';
import { startRegistry } from '../../../tools/lab/images/docker-registry.js';
import { archiveOf } from '../../../tools/lab/images/layout.js';
import { throughSudo } from '../../../tools/lab/operator.js';
import { Site } from '../../../tools/lab/site.js';
import { writeSealosState } from '../../import/sealos-state.js';
import { eventually, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const source = '127.0.0.1:5000';
const [rootfs, patch, application] = ['rootfs', 'patch', 'application'].map((name) => `${source}/lab/${name}:v1`);
const plainHttp = ['--plain-http', source];
const rootfsFolder = '/var/lib/sealos/data/lab/rootfs';

describeOnLab('cluster images on bare hosts', () => {
  const scene = stage([11, 12, 13, 21, 22], { name: 'images' });
  let registry;

  beforeAll(async () => {
    const { lab, operator } = scene;
    const images = await ensureClusterImages(await ensureBuild(lab.kubernetes));
    const namespace = new Site(lab.name).operator;
    registry = await startRegistry(join(operator.folder, 'registry'), { namespace, port: 5000 });
    for (const [name, layout] of Object.entries(images)) {
      // Compressing the rootfs would take longer than installing it.
      await registry.push(`oci:${layout}`, `lab/${name}:v1`, ...(name === 'rootfs' ? ['--preserve-digests'] : []));
    }
    operator.env.DOCKER_CONFIG = registry.dockerConfig;
  });
  afterAll(() => registry?.stop());

  const read = async (n, path) => (await scene.lab.sh(n, `cat ${path}`, { lines: true })).stdout;
  const hooksOn = (n) => read(n, hookLog);
  const registryOf = async (n) => (await scene.lab.sh(n, 'getent hosts sealos.hub')).stdout.split(' ')[0];

  async function expectBare(n) {
    const paths = '/usr/bin/{containerd,runc,kubeadm,kubelet,registry} /var/lib/{sealos,containerd,registry}';
    const script = `ls -d ${paths}; grep sealos.hub /etc/hosts; pgrep -l 'containerd|registry'`;
    const { stdout: software } = await scene.lab.sh(n, script, { reject: false, lines: true });
    expect([...software, ...(await tracesOn(scene.lab, n))]).toEqual([]);
  }

  function write(masters, workers, { image = [rootfs, patch], env = [] } = {}) {
    const { lab, operator } = scene;
    const group = (role) => (n) => ({
      ips: [lab.address(n)],
      roles: [role],
      ssh: n === 21 ? throughSudo(n).ssh : { passwd: `root-${n}` },
      env: n === 21 ? ['note=of the host'] : [],
    });
    const hosts = [...masters.map(group('master')), ...workers.map(group('node'))];
    operator.write({ masters: [], spec: { hosts, image, env: ['note=of the spec', ...env] } });
    const spec = { path: 'etc/lab-release.tmpl', match: patch, strategy: 'append', data: 'config=appended' };
    const config = { apiVersion: 'apps.sealos.io/v1beta1', kind: 'Config', metadata: { name: 'release' }, spec };
    appendFileSync(operator.file, `---\n${stringify(config)}`);
  }
  const apply = (...args) => scene.operator.succeed('apply', '--yes', ...plainHttp, ...args);

  it('fails the step of a hook that fails, and goes no further', async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 12, 13, 21, 22].map((n) => lab.sh(n, makeBareScript)));
    write([11], [], { env: ['failHook=init-cri'] });
    expect(await operator.expectExit(1, 'apply', '--yes', ...plainHttp)).toContain('init-cri: failing, as failHook');
    expect(await hooksOn(11)).toEqual(['check', 'init-registry', 'init-cri']);
  });

  it('creates a cluster, and sends no file that a host already has', async () => {
    const { lab } = scene;
    const stamp = async () => (await lab.sh(11, `stat -c '%i %z' ${rootfsFolder}/bin/kubelet`)).stdout;
    const before = await stamp();
    await lab.sh(11, `truncate -s 1000 ${rootfsFolder}/bin/kubeadm`);
    write([11, 12, 13], []);
    await apply('--env', 'note=of the flag', '--env', 'patchNote=of the flag');

    await expectCluster(lab, [11, 12, 13]);
    expect(await stamp()).toBe(before);
    expect(await hooksOn(11)).toEqual(['check', 'init-registry', 'init-cri', 'check', 'init-cri', 'init', 'patch']);
    expect(await hooksOn(12)).toEqual(['check', 'init-cri', 'init', 'patch']);
    expect((await read(12, '/etc/lab-release')).filter(Boolean)).toEqual([
      `kubernetes=v${lab.kubernetes}`,
      'roles=master',
      'note=of the spec',
      'patch=of the flag',
      'config=appended',
    ]);
    for (const n of [11, 12]) expect(await read(n, '/etc/kubernetes/audit-policy.yml')).toContain('kind: Policy');
    expect(await read(11, '/etc/containerd/config.toml')).toContain('# checked');
  });

  it('adds a worker through sudo, and an application', async () => {
    const { lab, operator } = scene;
    write([11, 12, 13], [21], { image: [rootfs, patch, application], env: ['GREETING=good day'] });
    await apply();

    await expectCluster(lab, [11, 12, 13], [21]);
    expect(await read(21, '/etc/lab-release')).toEqual(expect.arrayContaining(['roles=node', 'note=of the host']));
    await eventually(() => get(lab, 11, 'pod', 'greeter')).toMatchObject({
      metadata: { annotations: { greeting: 'good day' } },
      status: { phase: 'Running' },
    });
    await operator.expectSettled();
  });

  it('says that taking an application out of the file uninstalls nothing', async () => {
    write([11, 12, 13], [21]);
    const { steps, warnings } = await scene.operator.json('plan');
    expect(steps).toEqual([]);
    expect(JSON.stringify(warnings)).toContain(`${application} has left spec.image, which uninstalls nothing`);
  });

  it('moves the registry off a dead master, with only the cache to fill it from', async () => {
    const { lab } = scene;
    await registry.stop();
    await lab.off(11);
    write([12, 13], [21, 22], { image: [rootfs, patch, application] });
    await apply('--force-remove', lab.address(11));

    await expectCluster(lab, [12, 13], [21, 22]);
    for (const n of [12, 13, 21, 22]) expect(await registryOf(n)).toBe(lab.address(12));
    expect((await lab.sh(12, 'ls /var/lib/registry/docker/registry/v2/repositories')).stdout).toContain('greeter');
  });

  it('leaves a host that it removes bare', async () => {
    const { lab } = scene;
    await lab.kubectl(13, 'delete', 'pod', 'greeter');
    // The clean hooks keep the env that the host was installed with.
    write([12, 13], [22], { image: [rootfs, patch, application], env: ['failHook=clean'] });
    await apply();

    await expectCluster(lab, [12, 13], [22]);
    expect(await hooksOn(21)).toEqual(['check', 'init-cri', 'init', 'patch', 'clean', 'clean-cri']);
    await expectBare(21);
  });

  it('imports the cluster as if sealos had made it', async () => {
    const { lab, operator } = scene;
    await lab.kubectl(13, '-n', 'kube-system', 'delete', 'secret', 'muster-state');
    await Promise.all([12, 13, 22].map((n) => lab.sh(n, 'rm -r /var/lib/muster')));
    for (const path of [operator.file, join(operator.home, 'lab')]) rmSync(path, { recursive: true });
    const { Labels: labels, Env } = rootfsConfig(lab.kubernetes, 'pause');
    const env = Object.fromEntries(Env.map((entry) => entry.split('=')).filter(([name]) => name !== 'PATH'));
    const mounts = [{ imageName: rootfs, type: 'rootfs', labels, env }];
    writeSealosState(operator, { masters: [12, 13], workers: [22], mounts });

    await operator.succeed('import', '--sealos', '.sealos');
    await operator.expectSettled();
  });

  it("moves the registry off a live master, which gets the clean hooks of sealos's record", async () => {
    const { lab, operator } = scene;
    await operator.succeed('delete', '--masters', lab.address(12), '--force');

    await expectCluster(lab, [13], [22]);
    for (const n of [13, 22]) expect(await registryOf(n)).toBe(lab.address(13));
    expect((await hooksOn(12)).slice(-3)).toEqual(['clean-registry', 'clean', 'clean-cri']);
    await expectBare(12);

    await operator.succeed('reset', '--force');
    for (const n of [13, 22]) await expectBare(n);
  });

  it('creates a cluster with run from an archive, adds to it, and resets it', async () => {
    const { lab, operator } = scene;
    const images = await ensureClusterImages(await ensureBuild(lab.kubernetes));
    const [rootfsTar, applicationTar] = await Promise.all([images.rootfs, images.application].map(archiveOf));
    writeFileSync(join(operator.folder, 'kubeadm.yaml'), lab.clusterfileDocuments);
    const run = (...args) => operator.succeed('run', '--cluster', 'solo', '--force', ...args);

    await run(
      relative(operator.folder, rootfsTar),
      ...['--masters', lab.address(21), '-p', 'root-21', '--config-file', 'kubeadm.yaml'],
      ...['-e', 'GREETING=first', '--cmd', 'echo $(GREETING) > /run/greeting'],
    );
    await expectCluster(lab, [21]);
    expect(readFileSync(join(operator.home, 'solo/Clusterfile'), 'utf8')).toContain(`- ${rootfsTar}`);
    expect(await read(21, '/run/greeting')).toEqual(['first']);

    const greeting = async () => (await get(lab, 21, 'pod', 'greeter')).metadata.annotations.greeting;
    await eventually(() => lab.kubectl(21, 'get', 'serviceaccounts', '-o', 'name')).toContain('default');
    await run(applicationTar, '-e', 'GREETING=second');
    expect(await greeting()).toBe('second');
    await run(applicationTar);
    expect(await greeting()).toBe('first');

    await operator.succeed('reset', '--cluster', 'solo', '--force');
    await expectBare(21);
  });
});
