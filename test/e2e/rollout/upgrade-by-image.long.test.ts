import { expect, it } from 'vitest';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, makeBareScript } from '../../../tools/lab/images/build.js';
import { archiveOf } from '../../../tools/lab/images/layout.js';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { startOwnEtcd } from '../support/own-etcd.js';
import { stage } from '../support/stage.js';

const [FROM, TO] = ['1.33.4', '1.34.3'];
const rootfsOf = async (version: string) => archiveOf((await ensureClusterImages(await ensureBuild(version))).rootfs);

describeOnLab('an upgrade by rootfs image, behind an image shim', () => {
  const scene = stage([11, 21, 22], { name: 'by-image', kubernetes: FROM });
  const roster = async (version: string, workers: number[]) => ({
    masters: [11],
    workers,
    spec: { image: [await rootfsOf(version)] },
  });
  const versions = async () =>
    (await get(scene.lab, 11, 'nodes')).items.map(({ status }) => status.nodeInfo.kubeletVersion);
  const kubeadmOn = async (n: number) => (await scene.lab.sh(n, 'kubeadm version -o short')).stdout;

  it('is taken back by the old file when it cannot finish, and a host joins in the same run', async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 21, 22].map((n) => lab.sh(n, makeBareScript)));
    await operator.apply(await roster(FROM, []));
    // kubeadm checks the cluster with a Job.
    await lab.kubectl(11, '-n', 'kube-system', 'create', 'quota', 'no-jobs', '--hard=count/jobs.batch=0');

    operator.write(await roster(TO, []));
    expect(await operator.expectExit(1, 'apply', '--yes')).toContain('CreateJob');
    expect(await kubeadmOn(11)).toBe(`v${TO}`);

    expect(await operator.apply(await roster(FROM, [21]))).toContain('cancel-upgrade');
    expect(await kubeadmOn(11)).toBe(`v${FROM}`);
    await expectCluster(lab, [11], [21]);
    expect(await versions()).toEqual(Array(2).fill(`v${FROM}`));
    await operator.expectSettled();
    await lab.kubectl(11, '-n', 'kube-system', 'delete', 'quota', 'no-jobs');
  });

  it("starts the registry, takes the cluster to the new image, and leaves a workload's etcd alone", async () => {
    const { lab, operator } = scene;
    const ownEtcd = await startOwnEtcd(lab, 11);
    const pid = await ownEtcd();
    await lab.sh(11, 'systemctl stop registry');

    expect(await operator.apply(await roster(TO, [21]))).toContain('API stops');

    // A new kubelet replaces the static pods that it finds, which must not be still to come. The first etcd is the workload.
    const byAge = await lab.sh(11, 'ps -o comm= --sort start_time -C kubelet,etcd,kube-apiserver', { lines: true });
    expect(byAge.stdout).toEqual(['etcd', 'kubelet', expect.any(String), expect.any(String)]);
    await eventually(versions).toEqual(Array(2).fill(`v${TO}`));
    expect(await lab.kubectl(11, 'get', '--raw', '/version')).toContain(TO);
    await lab.kubectl(11, '-n', 'kube-system', 'rollout', 'status', 'daemonset/kube-proxy', '--timeout=90s');
    expect(await ownEtcd()).toBe(pid);
    await operator.expectSettled();
  });

  it('refuses the old image from then on, and a host that joins gets the new one', async () => {
    const { lab, operator } = scene;
    operator.write(await roster(FROM, [21]));
    expect(await operator.json('plan')).toMatchObject({ steps: [], blocked: [{ code: 'downgrade' }] });

    await operator.apply(await roster(TO, [21, 22]));
    await expectCluster(lab, [11], [21, 22]);
    expect(await versions()).toEqual(Array(3).fill(`v${TO}`));
  });
});
