import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { etcdReleaseFile } from '../../../src/model/etcd-release.js';
import { etcdImageTag } from '../../../tools/lab/recipe/images.js';
import { get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';

const release = etcdReleaseFile(etcdImageTag.replace(/-.*/, ''), 'amd64');
const onMirror = (url: string) => url.replace('https://', '');

describeOnLab("a restore where etcd's image has no tool for it", () => {
  const scene = stage([11], { name: 'restore-tool', mirror: true });
  const write = (name: string) => scene.lab.kubectl(11, 'create', 'secret', 'generic', name);
  const restore = ['etcd', 'restore', 'backup', '--yes'];

  it('is refused with nothing stopped', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11] });
    await write('before');
    await operator.succeed('etcd', 'backup', '-o', 'backup');
    await write('after');
    await lab.sh(11, 'mkdir /root/etcd && mv /proc/$(pgrep -x etcd)/root/usr/local/bin/etcd{utl,ctl} /root/etcd/');
    const servers = async () => (await lab.sh(11, "pgrep -x 'etcd|kube-apiserver'")).stdout;
    const before = await servers();
    operator.write({ masters: [11], settings: { install: lab.mirror.settings().install } });

    expect(await operator.expectExit(3, ...restore)).toContain('has an etcdutl that can restore');
    expect(await servers()).toBe(before);
  });

  it("takes the tool from etcd's release", async () => {
    const { lab, operator } = scene;
    const { stdout: archive } = await lab.sh(11, 'tar -C /root -c etcd/etcdutl | gzip -1', {
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    const sum = createHash('sha256').update(archive).digest('hex');
    await lab.mirror.publish(onMirror(release.url), archive);
    await lab.mirror.publish(onMirror(release.sumUrl), `${sum}  ${release.url.split('/').at(-1)}\n`);

    await operator.succeed(...restore);

    expect((await get(lab, 11, 'secrets')).items.map(({ metadata }) => metadata.name)).toEqual(['before']);
    await expectLiveCluster(lab, [11], []);
  });
});
