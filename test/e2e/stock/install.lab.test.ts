import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const network = { name: 'lab-network', manifest: podNetworkManifest };

describeOnLab('stock hosts', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  const snapshots = () => Promise.all([11, 21].map((n) => lab.snapshot(n)));

  async function expectWorkingCluster() {
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    await operator.expectSettled();
  }

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await lab.on(11, 21);
    found = await snapshots();
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('become a cluster in which a pod calls a Service on another host by name', async () => {
    await operator.apply({ masters: [11], workers: [21], settings: { ...lab.mirror.settings(), addons: [network] } });
    await expectWorkingCluster();
  });

  it('share one download of each file', async () => {
    const kubelets = (await lab.mirror.requests()).filter(({ path }) => path.endsWith('/kubelet'));
    expect(kubelets.map(({ from }) => from)).toEqual([lab.address(1)]);
  });

  it('are left as they were found by a removal and by a reset', async () => {
    await operator.succeed('node', 'remove', 'h21', '--yes', '--delete-local-data', '--no-wait-for-replacements');
    expect(await lab.kubectl(11, 'get', 'nodes', '-o', 'name')).toBe('node/h11');
    await operator.succeed('reset', '--yes');
    expect((await snapshots()).map((now, index) => differences(found[index], now))).toEqual([[], []]);
  });

  it('become the same cluster from a bundle, with no route out and no registry', async () => {
    const { install, registries } = lab.mirror.settings();
    const addons = [network, { name: 'greeter', repo: lab.mirror.chartRepository, chart: 'greeter', version: '1.0.0' }];
    operator.write({ masters: [11], workers: [21], settings: { install, registries, addons } });
    await operator.succeed('bundle', '-o', 'site.bundle');
    await lab.mirror.cut();
    rmSync(join(operator.home, '.downloads'), { recursive: true });

    const { mirror, ...offline } = install;
    await operator.apply({
      masters: [11],
      workers: [21],
      settings: { install: { ...offline, bundle: './site.bundle' }, addons },
    });
    expect(await lab.kubectl(11, 'get', 'deployment/greeter', '-o', 'jsonpath={.status.readyReplicas}')).toBe('1');
    await expectWorkingCluster();
  });
});
