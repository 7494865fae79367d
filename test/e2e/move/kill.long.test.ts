import { expect, it } from 'vitest';
import { balancerOf } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { runUnderFire } from '../support/under-fire.js';
import { expectAddresses, expectWorkload, identities, startWorkload } from './witness.js';

describeOnLab('a move of every host', () => {
  const scene = stage([11, 12, 21], { name: 'move-kill' });
  const roster = { masters: [11, 12], workers: [21] };

  it('is finished after a kill at every step', async () => {
    const { lab, operator } = scene;
    await operator.apply(roster);
    await startWorkload(lab, 21);
    const before = await identities(lab, 11);

    for (const n of [11, 12, 21]) await lab.renumber(n, n + 100);
    operator.write(roster);
    const kinds = ['copy-etcd-data', 'move-host', 'etcd-detour', 'etcd-member-update', 'finish-move'];
    expect(await runUnderFire(operator, ['apply', '--yes'])).toEqual(
      expect.arrayContaining(kinds.map((kind) => expect.stringContaining(`start of ${kind}`))),
    );

    await expectLiveCluster(lab, [11, 12], [21]);
    await expectAddresses(lab, [11, 12], [21]);
    expect(await identities(lab, 11)).toEqual(before);
    expect(await balancerOf(lab, 21)).toEqual([111, 112]);
    await expectWorkload(lab, 11);
    await operator.expectSettled();
  });
});
