import { expect, it, onTestFinished } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { FIREWALLD, reaches, UFW } from './firewalls.js';

describeOnLab('stock hosts that have only IPv6, and their firewalls on', () => {
  it('form a cluster in which pods talk, and a removed one is shut out and left as it was found', async () => {
    const lab = await Lab.start({ hosts: 'stock', family: 'ipv6' });
    const operator = new Operator(lab);
    onTestFinished(async () => {
      await lab.down();
      operator.leave();
    });
    await lab.on(11, 21);
    await Promise.all([lab.sh(11, UFW), lab.sh(21, FIREWALLD)]);
    const found = await lab.snapshot(21);
    const settings = lab.mirror.settings();

    await operator.apply({ masters: [11], workers: [21], settings });
    await lab.sh(11, 'kubectl apply -f -', { inputFile: podNetworkManifest });
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    expect([await reaches(lab, 21, 11, 10250), await reaches(lab, 11, 21, 10250)]).toEqual([true, true]);
    await operator.expectSettled();

    await operator.apply({ masters: [11], settings }, '--delete-local-data');
    expect(await reaches(lab, 21, 11, 10250)).toBe(false);
    expect(differences(found, await lab.snapshot(21))).toEqual([]);
  });
});
