import { cpSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { callService } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { balancerOf } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { expectVip } from '../vip/vip.js';
import { expectAddresses, expectWorkload, identities, startWorkload } from './witness.js';

const MASTERS = [11, 12, 13];

describeOnLab('hosts with new addresses', () => {
  const scene = stage([...MASTERS, 21, 22], { name: 'move', mirror: true });
  const roster = () => ({ masters: MASTERS, workers: [21], settings: { apiVip: { address: scene.lab.address(100) } } });
  let before;

  async function expectFollowed() {
    const { lab, operator } = scene;
    await expectLiveCluster(lab, MASTERS, [21]);
    await expectAddresses(lab, MASTERS, [21]);
    expect(await identities(lab, 12)).toEqual(before);
    await expectWorkload(lab, 13);
    await operator.expectSettled();
  }

  it('start as a cluster with a workload', async () => {
    await scene.operator.apply(roster());
    await startWorkload(scene.lab, 21);
    before = await identities(scene.lab, 12);
  });

  it('do not include a clone', async () => {
    const { lab, operator } = scene;
    const files = '/etc/machine-id /etc/ssh/ssh_host_* /etc/kubernetes/{kubelet.conf,pki} /var/lib/kubelet/pki';
    const { stdout: input } = await lab.sh(21, `tar -cP ${files} | base64`);
    await lab.sh(22, 'base64 -d | tar -xP --overwrite && echo root:root-21 | chpasswd', { input });
    await lab.sh(22, 'systemctl restart ssh');
    operator.write({ ...roster(), workers: [22].map((n) => ({ n, ssh: { passwd: 'root-21' } })) });
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('clone');

    operator.write(roster());
    const file = operator.read();
    expect(await operator.expectExit(3, 'node', 'move', 'h21', '--to', lab.address(22), '--yes')).toContain('clone');
    expect(operator.read()).toBe(file);
    await lab.scrap(22);
    await operator.expectSettled();
  });

  it('may be a worker, which keeps its Node, its label and its volume', async () => {
    const { lab, operator } = scene;
    const old = lab.address(21);
    await lab.renumber(21, 121);
    const printed = await operator.succeed('node', 'move', 'h21', '--to', lab.address(21), '--yes');
    expect(printed).toContain(`h21 has moved from ${old} to ${lab.address(21)}`);
    expect(operator.read()).toContain(lab.address(21));
    expect(operator.read()).not.toContain(old);
    await expectFollowed();
  });

  it('may be one of three masters, which comes back from a power cut with another', async () => {
    const { lab, operator } = scene;
    await lab.off(13);
    await lab.renumber(13, 113);
    await lab.on(13);
    operator.write(roster());
    expect((await operator.json('status')).problems[0]).toMatchObject({ code: 'moved', name: 'h13' });
    await operator.succeed('apply', '--yes');
    await expectFollowed();
    expect(await balancerOf(lab, 21)).toEqual([11, 113, 12]);
    await expectVip(operator, lab.address(100), MASTERS);
  });

  it('may be all of them, and no write is lost, though one member never got it', async () => {
    const { lab, operator } = scene;
    const teammate = new Operator(lab);
    onTestFinished(() => teammate.leave());
    cpSync(operator.home, teammate.home, { recursive: true });

    await lab.cut(11);
    await expect.poll(() => lab.etcdctl(12, 'put', 'last', 'write').catch(String), { timeout: 30_000 }).toBe('OK');
    for (const n of [12, 13, 11, 21]) await lab.renumber(n, n + 40);
    await lab.heal(11);
    await operator.apply(roster());

    await expectFollowed();
    for (const n of MASTERS)
      expect(await lab.etcdctl(n, 'get', 'last', '--consistency=s', '--print-value-only')).toBe('write');
    expect(await balancerOf(lab, 21)).toEqual([51, 52, 53]);
    await expectVip(operator, lab.address(100), MASTERS);
    expect(await callService(lab, { master: 11, from: 21, to: 12 })).toBe('hello from h12');
    expect((await operator.json('status')).problems).toEqual([]);

    // Their record has none of the new addresses.
    teammate.write(roster());
    await teammate.expectSettled();
  });
});
