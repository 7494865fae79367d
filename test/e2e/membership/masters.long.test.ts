import { expect, it } from 'vitest';
import {
  balancerOf,
  eventually,
  expectCluster,
  fences,
  get,
  memberNames,
  members,
  tracesOn,
} from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

describeOnLab('masters in trouble, on hosts with two networks', () => {
  const scene = stage([11, 12, 13, 21], { name: 'masters' });
  const settings = { nodeSubnet: '198.19.0.0/24' };
  const useKey = (n: number) => ({ n, ssh: { pk: scene.lab.keyPath } });

  it('keeps the address of SSH apart from that of the Node', async () => {
    const { lab, operator } = scene;
    for (const n of [11, 12, 13, 21]) await lab.addNic(n);
    await operator.apply({ masters: [11, 12].map(useKey), workers: [21], settings });

    await expectCluster(lab, [11, 12], [21]);
    expect((await get(lab, 11, 'node', 'h21')).status.addresses).toContainEqual({
      type: 'InternalIP',
      address: lab.secondAddress(21),
    });
    expect((await members(lab, 11)).map(({ peerUrl }) => peerUrl)).toContain(`https://${lab.secondAddress(12)}:2380`);
  });

  it('rolls back a master whose join failed, its learner included', async () => {
    const { lab, operator } = scene;
    const sabotage = `#!/bin/sh
[ "$1" = join ] || exec /usr/bin/kubeadm "$@"
/usr/bin/kubeadm "$@" & until [ -e /etc/kubernetes/manifests/etcd.yaml ]; do sleep 0.02; done
kill $!; echo 'error: disk on fire'; exit 1\n`;
    await lab.sh(13, 'cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', { input: sabotage });
    operator.write({ masters: [11, 12, 13].map(useKey), workers: [21], settings });
    expect(await operator.expectExit(1, 'apply', '--yes')).toContain('The join was undone');
    await expectCluster(lab, [11, 12], [21]);
    expect(await tracesOn(lab, 13)).toEqual([]);
    await lab.sh(13, 'rm /usr/local/bin/kubeadm');
  });

  it('changes nothing without quorum, and refuses to recover while a "dead" host answers', async () => {
    const { lab, operator } = scene;
    await lab.kubectl(11, 'create', 'configmap', 'precious', '--from-literal', 'written=before');
    expect(await operator.expectExit(3, 'etcd', 'recover', '--from', 'h11', '--dead', 'h12', '--yes')).toContain(
      'has its quorum',
    );

    await lab.sh(12, 'systemctl stop kubelet; pkill -KILL -x etcd');
    expect(await operator.expectExit(3, 'etcd', 'recover', '--from', 'h11', '--dead', 'h12', '--yes')).toContain(
      'h12 is not dead',
    );

    await lab.off(12);
    const command = 'muster etcd recover --from h11 --dead h12';
    expect(await operator.expectExit(3, 'node', 'remove', 'h12', '--force', '--yes')).toContain(command);
    expect(await operator.succeed('status')).toContain(command);
    expect(await operator.json('status')).toMatchObject({ healthy: false, etcd: { quorum: false } });
  });

  it('recovers from the survivor, though it is killed on the way', async () => {
    const { lab, operator } = scene;
    const recover = ['etcd', 'recover', '--from', 'h11', '--dead', 'h12', '--yes'];
    await operator.until(
      recover,
      ({ text }) => text === 'rebuilding etcd',
      async (run) => {
        await eventually(async () => (await lab.sh(11, 'ls /var/lib/muster /var/lib/etcd')).stdout).toContain(
          'recovery-',
        );
        run.kill('SIGKILL');
      },
    );
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('muster etcd recover');
    await operator.succeed(...recover);

    await expectCluster(lab, [11], [21]);
    expect((await get(lab, 11, 'configmap', 'precious')).data).toEqual({ written: 'before' });
    expect(await fences(lab, 11)).toEqual(['h12']);
    expect(await balancerOf(lab, 21)).toEqual([11]);
    expect((await lab.sh(11, 'ls /var/lib/etcd/before-*/snap/db')).stdout).toContain('before-recovery-');
  });

  it('wipes the old master that returns with its disk, and grows the masters back', async () => {
    const { lab, operator } = scene;
    await lab.on(12);
    await eventually(async () => (await lab.sh(12, 'pgrep -cx etcd', { reject: false })).stdout).toBe('1');
    expect(await operator.states()).toMatchObject({ h12: 'returned' });
    expect(await memberNames(lab, 11)).toEqual(['h11']);

    await operator.succeed('apply', '--yes');
    await expectCluster(lab, [11, 12, 13], [21]);
    expect(await fences(lab, 11)).toEqual([]);
  });

  it('removes the member of a reinstalled master, and joins it again', async () => {
    const { lab, operator } = scene;
    const old = (await members(lab, 12)).find(({ name }) => name === 'h11');
    await lab.reinstall(11);
    await lab.addNic(11);
    await operator.succeed('apply', '--yes', '--accept-new-host-key', lab.address(11));
    await expectCluster(lab, [11, 12, 13], [21]);
    expect(await members(lab, 12)).not.toContainEqual(old);
  });

  it('takes out a master whose Node was deleted, and repairs the balancer of a worker that was cut off', async () => {
    const { lab, operator } = scene;
    await lab.kubectl(11, 'delete', 'node', 'h13');
    expect(await operator.states()).toMatchObject({ h13: 'orphan' });
    await lab.cut(21);
    expect(await operator.succeed('node', 'remove', 'h13', '--yes')).toContain('stale');
    expect(await memberNames(lab, 11)).toEqual(['h11', 'h12']);
    expect(await tracesOn(lab, 13)).toEqual([]);

    await lab.heal(21);
    expect(await balancerOf(lab, 21)).toEqual([11, 12, 13]);
    await operator.succeed('apply', '--yes');
    expect(await balancerOf(lab, 21)).toEqual([11, 12]);
  });

  it('replaces a live master, and turns another into a worker', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'replace', 'h12', '--with', lab.address(13), '--yes', '--no-wait-for-replacements');
    await expectCluster(lab, [11, 13], [21]);
    expect(await tracesOn(lab, 12)).toEqual([]);

    await operator.apply({ masters: [useKey(13)], workers: [useKey(11), 21], settings }, '--no-wait-for-replacements');
    await expectCluster(lab, [13], [11, 21]);
    expect((await get(lab, 13, 'node', 'h11')).metadata.labels).not.toHaveProperty([
      'node-role.kubernetes.io/control-plane',
    ]);
  });
});
