import { expect, it } from 'vitest';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, makeBareScript } from '../../../tools/lab/images/build.js';
import { archiveOf } from '../../../tools/lab/images/layout.js';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const [FROM, TO] = ['1.33.4', '1.34.3'];
const rootfsOf = async (version: string) => archiveOf((await ensureClusterImages(await ensureBuild(version))).rootfs);

describeOnLab('an upgrade by rootfs image', () => {
  const scene = stage([11, 21], { name: 'by-image', kubernetes: FROM });
  const versions = async () =>
    (await get(scene.lab, 11, 'nodes')).items.map(({ status }) => status.nodeInfo.kubeletVersion);

  it('takes the cluster to the new image, which a host that joins later gets too', async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 21].map((n) => lab.sh(n, makeBareScript)));
    await operator.apply({ masters: [11], spec: { image: [await rootfsOf(FROM)] } });
    expect(await versions()).toEqual([`v${FROM}`]);

    const spec = { image: [await rootfsOf(TO)] };
    expect(await operator.apply({ masters: [11], spec })).toContain('the API stops');
    // A new kubelet replaces the static pods that it finds, which must not be still to come.
    const byAge = await lab.sh(11, 'ps -o comm= --sort start_time -C kubelet,etcd,kube-apiserver', { lines: true });
    expect(byAge.stdout).toEqual(['kubelet', expect.any(String), expect.any(String)]);
    await eventually(versions).toEqual([`v${TO}`]);
    expect(JSON.parse(await lab.kubectl(11, 'version', '-o', 'json')).serverVersion.gitVersion).toContain(TO);
    await operator.expectSettled();

    await operator.apply({ masters: [11], workers: [21], spec });
    await expectCluster(lab, [11], [21]);
    expect(await versions()).toEqual([`v${TO}`, `v${TO}`]);
  });
});
