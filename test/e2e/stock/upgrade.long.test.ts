import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const addons = [{ name: 'lab-network', manifest: podNetworkManifest }];

describeOnLab('a cluster on stock hosts', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  const at = (version: string) => ({
    masters: [11],
    workers: [21],
    settings: { ...lab.mirror.settings(version), addons },
  });

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await Promise.all([lab.on(11, 21), lab.mirror.addKubernetes(OLD)]);
    found = await lab.snapshot(21);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('is finished by a second run, after a kill in the middle of the installation', async () => {
    operator.write(at(OLD));
    const isInstalling = ({ event, kind, text }) =>
      event === 'progress' && kind === 'install-release' && text === 'install';
    const { matched } = await operator.until(['apply', '--yes'], isInstalling, (running) => running.kill('SIGKILL'));
    expect(matched).toBe(true);
    await operator.apply(at(OLD));
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
  });

  it('is upgraded by a new install.kubernetes', async () => {
    await operator.apply(at(NEW), '--delete-local-data');
    const nodes = (await get(lab, 11, 'nodes')).items;
    expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual([`v${NEW}`, `v${NEW}`]);
    const { serverVersion, clientVersion } = JSON.parse(await lab.kubectl(11, 'version', '-o', 'json'));
    expect([serverVersion.gitVersion, clientVersion.gitVersion]).toEqual([`v${NEW}`, `v${NEW}`]);
    await operator.expectSettled();
  });

  it('works again after every host has rebooted', async () => {
    await Promise.all([lab.reboot(11), lab.reboot(21)]);
    await lab.sh(11, 'until kubectl get --raw /readyz; do sleep 1; done', { timeout: 300_000 });
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
  });

  it('leaves an upgraded host as it was found', async () => {
    await operator.succeed('reset', '--yes');
    expect(differences(found, await lab.snapshot(21))).toEqual([]);
  });
});
