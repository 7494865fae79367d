import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { FIREWALLD, reaches, UFW } from './firewalls.js';

describeOnLab('stock hosts with their firewalls on', () => {
  let lab: Lab;
  let operator: Operator;
  const found = {};
  const hosts = (masters: number[], workers: number[]) => ({ masters, workers, settings: lab.mirror.settings() });
  const out = async (n: number, script: string) => (await lab.sh(n, script)).stdout;
  const ownRules = async () => [await out(11, 'ufw status'), await out(12, 'firewall-cmd --list-all')];

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await lab.on(11, 12, 21);
    await Promise.all([lab.sh(11, UFW), lab.sh(12, FIREWALLD), lab.sh(21, UFW)]);
    for (const n of [12, 21]) found[n] = await lab.snapshot(n);
    found['rules'] = await ownRules();
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('form a cluster across ufw and firewalld, in which pods talk, and shut other machines out', async () => {
    await operator.apply(hosts([11, 12], []));
    await lab.sh(11, 'kubectl apply -f - && kubectl taint nodes --all node-role.kubernetes.io/control-plane-', {
      inputFile: podNetworkManifest,
    });
    await callService(lab, { master: 11, from: 12, to: 11 });
    await operator.expectSettled();
    for (const master of [11, 12]) {
      const reached = await Promise.all([6443, 10250, 2379].map((port) => reaches(lab, 21, master, port)));
      expect(reached).toEqual([true, false, false]);
    }
    expect(await ownRules()).toEqual(found['rules']);
  });

  it("let a new worker in, but not to etcd's ports", async () => {
    await operator.apply(hosts([11, 12], [21]));
    await callService(lab, { master: 11, from: 21, to: 12 });
    for (const master of [11, 12])
      expect([await reaches(lab, 21, master, 10250), await reaches(lab, 21, master, 2379)]).toEqual([true, false]);
  });

  it('keep their settings and rules through a reboot and a reload', async () => {
    await lab.reboot(21);
    await lab.sh(11, 'ufw reload');
    await lab.sh(12, 'firewall-cmd --reload && firewall-cmd --add-port 8081/tcp');
    expect(await out(21, 'cat /proc/sys/net/ipv4/ip_forward; ufw status | head -1')).toBe('1\nStatus: active');
    await expect.poll(() => reaches(lab, 11, 21, 10250), { timeout: 60_000 }).toBe(true);
    expect([await reaches(lab, 21, 11, 10250), await reaches(lab, 21, 12, 10250)]).toEqual([true, true]);
    await operator.expectSettled();
  });

  it('have what was undone by hand repaired', async () => {
    await lab.sh(21, "sysctl -w net.ipv4.ip_forward=0; sed -i '/^# BEGIN muster/,$d' /etc/ufw/after.rules; ufw reload");
    expect(await reaches(lab, 11, 21, 10250)).toBe(false);
    await operator.apply(hosts([11, 12], [21]));
    expect([await out(21, 'cat /proc/sys/net/ipv4/ip_forward'), await reaches(lab, 11, 21, 10250)]).toEqual([
      '1',
      true,
    ]);
  });

  it('shut a removed host out, and leave it as it was found', async () => {
    await operator.apply(hosts([11, 12], []), '--delete-local-data');
    expect([await reaches(lab, 21, 11, 10250), await reaches(lab, 21, 12, 10250)]).toEqual([false, false]);
    await operator.apply(hosts([11], []), '--delete-local-data');
    expect(await reaches(lab, 12, 11, 2379)).toBe(false);
    expect(await ownRules()).toEqual(found['rules']);
    for (const n of [12, 21]) expect.soft(differences(found[n], await lab.snapshot(n))).toEqual([]);
  });
});
