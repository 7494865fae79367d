import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, makeBareScript } from '../../../tools/lab/images/build.js';
import { archiveOf } from '../../../tools/lab/images/layout.js';
import { busyboxImage } from '../../../tools/lab/lab.js';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { startOwnEtcd } from '../support/own-etcd.js';
import { stage } from '../support/stage.js';

const LOGIN = 'admin:passw0rd';

describeOnLab('a cluster whose only source of images is its own registry, behind an image shim', () => {
  const scene = stage([11, 12, 21], { name: 'no-internet' });
  const images = async () => ensureClusterImages(await ensureBuild(scene.lab.kubernetes));
  let ownEtcd: () => Promise<string>;

  async function write(roles: Record<number, string[]>) {
    const { lab, operator } = scene;
    const hosts = Object.entries(roles).map(([n, each]) => ({
      ips: [lab.address(Number(n))],
      roles: each,
      ssh: { passwd: `root-${n}` },
    }));
    operator.write({ masters: [], spec: { hosts, image: [await archiveOf((await images()).rootfs)] } });
  }

  const skopeo = (...args: string[]) => scene.lab.run('skopeo', ['--insecure-policy', 'copy', ...args]);
  const on = (n: number, name: string) => `docker://${scene.lab.address(n)}:5000/${name}`;
  /** Any image will do that shares no blob with those of the rootfs. */
  const push = async (n: number, name: string) =>
    skopeo('--dest-tls-verify=false', '--dest-creds', LOGIN, `oci:${(await images()).application}`, on(n, name));
  const pull = (n: number, name: string) =>
    skopeo('--src-tls-verify=false', '--src-creds', LOGIN, on(n, name), `dir:${join(scene.operator.folder, 'pulled')}`);

  const registryOf = async (n: number) => (await scene.lab.sh(n, 'getent hosts sealos.hub')).stdout.split(' ')[0];
  const controlPlaneOf = async (n: number) => (await scene.lab.sh(n, "pgrep -x 'etcd|kube-apiserver'")).stdout;
  const certificateOf = async (n: number) => (await scene.lab.sh(n, 'cat /etc/kubernetes/pki/apiserver.crt')).stdout;

  async function expectPodStarts(via: number, n: number, name: string) {
    const overrides = JSON.stringify({ spec: { nodeName: `h${n}` } });
    await scene.lab.kubectl(via, 'run', name, `--image=${busyboxImage}`, `--overrides=${overrides}`);
    await eventually(() => get(scene.lab, via, 'pod', name)).toMatchObject({ status: { phase: 'Running' } });
    await scene.lab.kubectl(via, 'delete', 'pod', name, '--now');
  }

  it("holds images only under the registry's name, and names those that were pushed", async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 12, 21].map((n) => lab.sh(n, makeBareScript)));
    await write({ 11: ['master'], 12: ['master'], 21: ['node'] });
    await operator.succeed('apply', '--yes');
    await expectCluster(lab, [11, 12], [21]);
    const held = async () => (await get(lab, 11, 'node', 'h11')).status.images?.flatMap(({ names }) => names) ?? [];
    await eventually(async () => [...new Set((await held()).map((name) => name.split('/')[0]))]).toEqual([
      'sealos.hub:5000',
    ]);
    ownEtcd = await startOwnEtcd(lab, 12);

    await push(11, 'shop/web:1');
    expect(await operator.succeed('status')).toContain('only in the registry on h11: shop/web:1.');
    expect((await operator.json('plan', '--if-lost', 'h11')).registry).toEqual({
      stops: true,
      lostImages: ['shop/web:1'],
    });
  });

  it('stops nothing for a renewal while a master cannot get its images', async () => {
    const { lab, operator } = scene;
    const tags = '/var/lib/registry/docker/registry/v2/repositories/kube-scheduler/_manifests/tags';
    const before = await controlPlaneOf(11);
    await lab.sh(11, `mv ${tags} /root/tags`);
    expect(await operator.expectExit(3, 'certs', 'renew', '--yes')).toContain(
      'cannot get registry.k8s.io/kube-scheduler',
    );
    expect(await controlPlaneOf(11)).toBe(before);
    await lab.sh(11, `mv /root/tags ${tags}`);
  });

  it("starts the registry for a renewal, which leaves a workload's etcd alone", async () => {
    const { lab, operator } = scene;
    const [pid, ...certificates] = await Promise.all([ownEtcd(), certificateOf(11), certificateOf(12)]);
    await lab.sh(11, 'systemctl stop registry');
    expect((await operator.json('status')).problems).toMatchObject([{ code: 'registry-down' }]);

    await operator.succeed('certs', 'renew', '--yes');

    for (const n of [11, 12]) expect(certificates).not.toContain(await certificateOf(n));
    await expectLiveCluster(lab, [11, 12], [21]);
    expect(await ownEtcd()).toBe(pid);
  });

  it('copies the pushed images to a host that gets the role registry, and starts its stopped shim', async () => {
    const { lab, operator } = scene;
    await write({ 11: ['master'], 12: ['master'], 21: ['node', 'registry'] });
    await lab.sh(21, 'systemctl stop image-cri-shim');
    await operator.succeed('apply', '--yes');

    await lab.sh(21, 'systemctl is-active image-cri-shim');
    await pull(21, 'shop/web:1');
    expect(await registryOf(21)).toBe(lab.address(11));
    expect(await operator.succeed('status')).not.toContain('shop/web');
    await operator.expectSettled();
  });

  it("recovers etcd with the registry's host dead, from the standby", async () => {
    const { lab, operator } = scene;
    const pid = await ownEtcd();
    await lab.off(11);

    expect(await operator.succeed('etcd', 'recover', '--from', 'h12', '--dead', 'h11', '--yes')).toContain(
      'start-registry',
    );

    await expectLiveCluster(lab, [12], [21]);
    for (const n of [12, 21]) expect(await registryOf(n)).toBe(lab.address(21));
    await expectPodStarts(12, 21, 'recovered');
    expect(await ownEtcd()).toBe(pid);
  });

  it("restores a backup with the registry's host dead, and names the image that is lost", async () => {
    const { lab, operator } = scene;
    await write({ 12: ['master'], 21: ['node', 'registry'] });
    await lab.kubectl(12, 'create', 'secret', 'generic', 'before');
    await operator.succeed('etcd', 'backup', '-o', 'backup');
    await lab.kubectl(12, 'create', 'secret', 'generic', 'after');
    await lab.off(21);

    const printed = await operator.succeed('etcd', 'restore', 'backup', '--yes');

    expect(printed).toContain('only in the registry on h21: shop/web:1.');
    expect((await get(lab, 12, 'secrets')).items.map(({ metadata }) => metadata.name)).toEqual(['before']);
    expect(await registryOf(12)).toBe(lab.address(12));
    await expectPodStarts(12, 12, 'restored');
  });

  it('takes that image back when its host returns', async () => {
    const { lab, operator } = scene;
    await lab.on(21);
    await eventually(async () => (await lab.sh(21, 'systemctl is-active registry', { reject: false })).stdout).toBe(
      'active',
    );
    await operator.succeed('apply', '--yes');

    await pull(12, 'shop/web:1');
    await expectLiveCluster(lab, [12], [21]);
    expect(await registryOf(21)).toBe(lab.address(12));
    await operator.expectSettled();
  });
});
