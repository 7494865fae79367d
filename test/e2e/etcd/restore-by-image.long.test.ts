import { expect, it } from 'vitest';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, makeBareScript } from '../../../tools/lab/images/build.js';
import { archiveOf } from '../../../tools/lab/images/layout.js';
import { get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';

describeOnLab('the restore of a cluster made from an image', () => {
  const scene = stage([11, 12, 21], { name: 'restore-image' });
  const makeBare = (...hosts: number[]) => Promise.all(hosts.map((n) => scene.lab.sh(n, makeBareScript)));
  const write = (name: string) => scene.lab.kubectl(11, 'create', 'secret', 'generic', name);

  async function expectRestored() {
    const { lab, operator } = scene;
    expect((await get(lab, 11, 'secrets')).items.map(({ metadata }) => metadata.name)).toEqual(['before']);
    await expectLiveCluster(lab, [11, 12], [21]);
    for (const n of [11, 12, 21]) await lab.sh(n, 'timeout 10 bash -c ": < /dev/tcp/sealos.hub/5000"');
    await operator.expectSettled();
  }

  it('is done in place', async () => {
    const { lab, operator } = scene;
    await makeBare(11, 12, 21);
    const { rootfs } = await ensureClusterImages(await ensureBuild(lab.kubernetes));
    await operator.apply({ masters: [11, 12], workers: [21], spec: { image: [await archiveOf(rootfs)] } });
    await write('before');
    await operator.succeed('etcd', 'backup', '-o', 'backup');
    await write('after');

    await operator.succeed('etcd', 'restore', 'backup', '--yes');
    await expectRestored();
  });

  it('is done onto bare hosts, when every master and the registry are lost', async () => {
    const { lab, operator } = scene;
    await lab.reinstall(11, 12);
    await makeBare(11, 12);

    const accepted = [11, 12].flatMap((n) => ['--accept-new-host-key', lab.address(n)]);
    await operator.succeed('etcd', 'restore', 'backup', '--yes', ...accepted);
    await expectRestored();
  });
});
