import { expect, it } from 'vitest';
import { balancerOf, eventually, expectCluster, fences, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

describeOnLab('a recovery whose survivor dies too', () => {
  const scene = stage([11, 12, 21], { name: 'survivor' });

  it('goes on from the master that has come back', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11, 12], workers: [21] });
    await lab.kubectl(12, 'create', 'configmap', 'precious', '--from-literal', 'written=before');
    // The recovery reads the database file, to which etcd commits every 100 ms.
    await eventually(
      async () => (await lab.sh(12, 'grep -c precious /var/lib/etcd/member/snap/db; :')).stdout,
    ).not.toBe('0');
    await lab.off(12);

    const { matched, all } = await operator.until(
      ['etcd', 'recover', '--from', 'h11', '--dead', 'h12', '--yes'],
      ({ text }) => text === 'rebuilding etcd',
      (run) => (run.kill('SIGKILL'), lab.off(11)),
    );
    expect(matched, all).toBe(true);
    await lab.on(12);
    await eventually(async () => (await lab.sh(12, 'pgrep -cx etcd', { reject: false })).stdout).toBe('1');

    const recover = ['etcd', 'recover', '--from', 'h12', '--dead', 'h11', '--yes'];
    expect(await operator.succeed(...recover)).toContain('run this command again');
    await operator.succeed(...recover);

    await expectCluster(lab, [12], [21]);
    expect((await get(lab, 12, 'configmap', 'precious')).data).toEqual({ written: 'before' });
    expect(await fences(lab, 12)).toEqual(['h11']);
    expect(await balancerOf(lab, 21)).toEqual([12]);
  });
});
