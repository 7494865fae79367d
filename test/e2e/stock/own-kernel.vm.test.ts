import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const IPVS = '---\napiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nmode: ipvs\n';

describeOnLab('a stock host with its own kernel, swap and ufw', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  const sh = async (script: string) => (await lab.sh(11, script)).stdout;

  async function expectServing() {
    await lab.sh(11, 'until kubectl get --raw /readyz; do sleep 5; done', { timeout: 600_000 });
    expect(await callService(lab, { master: 11, from: 11, to: 11 })).toBe('hello from h11');
    expect(await sh('swapon --noheadings; ufw status | head -1')).toBe('Status: active');
  }

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'vm' });
    operator = new Operator(lab);
    await lab.on(11);
    found = await lab.snapshot(11);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('becomes a cluster on cgroup v2 and IPVS, with its firewall on', async () => {
    expect(await sh('swapon --noheadings --show=NAME; stat -fc %T /sys/fs/cgroup')).toBe('/dev/vdb\ncgroup2fs');
    const settings = { ...lab.mirror.settings(), addons: [{ name: 'network', manifest: podNetworkManifest }] };
    await operator.apply({ masters: [11], settings, documents: lab.clusterfileDocuments + IPVS });
    await lab.kubectl(11, 'create', 'service', 'nodeport', 'outside', '--tcp=80', '--node-port=30080');
    await expectServing();
    expect(await sh('ipvsadm --list --numeric')).toContain(':30080');
    expect(await sh('systemctl is-active kubepods.slice')).toBe('active');
  });

  it('serves again after a reboot', async () => {
    await lab.reboot(11);
    await expectServing();
  });

  it('serves again after a power cut, with nothing to repair', async () => {
    await lab.off(11);
    await lab.on(11);
    await expectServing();
    await operator.expectSettled();
  });

  it('is left as it was found by a reset', async () => {
    await operator.succeed('reset', '--yes');
    expect(await sh('tail -n +4 /proc/net/ip_vs 2> /dev/null; systemctl list-units --no-legend "kubepods*"')).toBe('');
    // A module cannot be unloaded safely. It is gone at the next boot, as are the settings that it brings.
    const untilReboot = /^. (module|sysctl net\.bridge)/;
    expect(differences(found, await lab.snapshot(11)).filter((line) => !untilReboot.test(line))).toEqual([]);
  });
});
