import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

describeOnLab('stock hosts', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  const hosts = (workers: number[], settings = {}) => ({
    masters: [11],
    workers,
    settings: { ...lab.mirror.settings(), ...settings },
  });

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await lab.on(11, 21);
    found = await lab.snapshot(21);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('become a cluster in which a pod calls a Service on another host by name', async () => {
    await operator.apply(hosts([21]));
    await lab.sh(11, 'kubectl apply -f -', { inputFile: podNetworkManifest });
    await callService(lab, { master: 11, from: 21, to: 11 });
    await operator.expectSettled();
  });

  it('share one download of each file', async () => {
    const kubelets = (await lab.mirror.requests()).filter(({ path }) => path.endsWith('/kubelet'));
    expect(kubelets.map(({ from }) => from)).toEqual([lab.address(1)]);
  });

  it('are left as they were found', async () => {
    await operator.apply(hosts([]), '--delete-local-data');
    expect(differences(found, await lab.snapshot(21))).toEqual([]);
  });
});
