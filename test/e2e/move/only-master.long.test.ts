import { expect, it } from 'vitest';
import { callService, podNetworkManifest } from '../../../tools/lab/lab.js';
import { UFW } from '../stock/firewalls.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { expectAddresses, expectWorkload, identities, startWorkload } from './witness.js';

describeOnLab('the only master, on stock hosts with ufw', () => {
  const scene = stage([11, 21], { name: 'move-one', hosts: 'stock' });

  it("moves, and its worker's firewall and balancer follow", async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 21].map((n) => lab.sh(n, UFW)));
    const settings = { ...lab.mirror.settings(), addons: [{ name: 'lab-network', manifest: podNetworkManifest }] };
    await operator.apply({ masters: [11], workers: [21], settings });
    await startWorkload(lab, 21);
    const before = await identities(lab, 11);

    const old = lab.address(11);
    await lab.renumber(11, 111);
    await operator.succeed('node', 'move', old, '--to', lab.address(11), '--yes');

    await expectLiveCluster(lab, [11], [21]);
    await expectAddresses(lab, [11], [21]);
    expect(await identities(lab, 11)).toEqual(before);
    // This goes from the master's new address to the worker's kubelet.
    await expectWorkload(lab, 11);
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    await operator.expectSettled();
  });
});
