import { expect, it } from 'vitest';
import { differences } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { expectVip, holders } from './vip.js';

describeOnLab('apiVip on a running cluster', () => {
  const scene = stage([11, 12], { mirror: true });
  const roster = (masters: number[], n?: number) => ({
    masters,
    settings: n === undefined ? {} : { apiVip: { address: scene.lab.address(n) } },
  });
  const traces = async (n: number, found) =>
    differences(found, await scene.lab.snapshot(n)).filter(
      (line) => /keepalived|vip|\/etc\/muster|snmp|\.10\d\//.test(line) && !line.includes('/var/lib/muster/undo/'),
    );
  const namesIn = async (n: number) =>
    (await scene.lab.sh(n, 'openssl x509 -noout -ext subjectAltName < /etc/kubernetes/pki/apiserver.crt')).stdout;
  let found;

  it('is added in one apply', async () => {
    const { lab, operator } = scene;
    found = { 11: await lab.snapshot(11), 12: await lab.snapshot(12) };
    // The second master is off, so the creation is finished by the next apply.
    await lab.off(12);
    operator.write(roster([11, 12]));
    expect(await operator.expectExit(3, 'apply', '--yes')).not.toContain('kubeconfig');
    await lab.on(12);
    expect(await operator.apply(roster([11]))).toContain('muster kubeconfig -o lab.kubeconfig');
    expect(await operator.apply(roster([11], 100))).not.toContain('kubeconfig');
    await expectVip(operator, lab.address(100), [11]);
    await operator.expectSettled();
  });

  it('stays where it is when a master joins', async () => {
    const { lab, operator } = scene;
    await operator.apply(roster([11, 12], 100));
    expect(await expectVip(operator, lab.address(100), [11, 12])).toBe(11);
    expect((await lab.sh(11, 'journalctl -u muster-vip | grep -c "Entering MASTER"')).stdout).toBe('1');
    expect((await lab.sh(12, 'journalctl -u muster-vip | grep -c "Entering MASTER" || true')).stdout).toBe('0');
  });

  it("is not taken for the holder's own address by an import through it", async () => {
    const { lab } = scene;
    const other = new Operator(lab);
    await other.succeed('import', '--from', `root@${lab.address(100)}`, '-i', lab.keyPath);
    const { hosts, apiVip } = await other.json('status');
    expect(hosts.map(({ address }) => address)).toEqual([lab.address(11), lab.address(12)]);
    expect(apiVip).toEqual({ address: lab.address(100), holders: ['h11'] });
    expect(other.read()).toContain(`address: ${lab.address(100)}`);
    other.leave();
  });

  it('is missed by status when keepalived stops, and is repaired', async () => {
    const { lab, operator } = scene;
    for (const n of [12, 11]) await lab.sh(n, 'systemctl stop muster-vip');
    const { healthy, problems } = await operator.json('status');
    expect([healthy, problems.map(({ code }) => code)]).toEqual([
      false,
      ['vip-not-held', 'vip-stopped', 'vip-stopped'],
    ]);
    await operator.succeed('apply', '--yes');
    await expectVip(operator, lab.address(100), [11, 12]);
  });

  it('is changed in one apply', async () => {
    const { lab, operator } = scene;
    await operator.apply(roster([11, 12], 101));
    await expectVip(operator, lab.address(101), [11, 12]);
    expect(await holders(operator, lab.address(100), [11, 12])).toEqual([]);
    await operator.expectSettled();
  });

  let last: number;

  it('leaves a master before its etcd does, and that host is as it was found', async () => {
    const { lab, operator } = scene;
    const [holder] = await holders(operator, lab.address(101), [11, 12]);
    last = holder === 11 ? 12 : 11;
    operator.write(roster([last], 101));
    const { exitCode, matched, all } = await operator.until(
      ['apply', '--yes'],
      ({ event, kind }) => event === 'step-started' && kind === 'etcd-snapshot',
      async () => expect(await holders(operator, lab.address(101), [holder])).toEqual([]),
    );
    expect([exitCode, matched], all as string).toEqual([0, true]);
    await expectVip(operator, lab.address(101), [last]);
    expect(await traces(holder, found[holder])).toEqual([]);
  });

  it('is taken off in one apply', async () => {
    const { lab, operator } = scene;
    expect(await namesIn(last)).toContain(lab.address(101));
    await operator.apply(roster([last]));
    expect(await traces(last, found[last])).toEqual([]);
    expect(await namesIn(last)).not.toContain(lab.address(101));
    expect(await operator.succeed('kubeconfig')).toContain(`https://${lab.address(last)}:6443`);
    await operator.expectSettled();
  });
});

describeOnLab('apiVip on IPv6, after a lost quorum', () => {
  const scene = stage([11, 12, 13], { mirror: true, family: 'ipv6' });

  it('is kept by the survivor when the other two return with a quorum of their own', async () => {
    const { lab, operator } = scene;
    const address = lab.address(100);
    await operator.apply({ masters: [11, 12, 13], settings: { apiVip: { address } } });
    await expectVip(operator, address, [11, 12, 13]);

    await lab.off(12, 13);
    await operator.succeed('etcd', 'recover', '--from', 'h11', '--dead', 'h12', 'h13', '--yes');
    await expectVip(operator, address, [11]);

    await lab.on(12, 13);
    for (const n of [12, 13])
      await eventually(async () => (await lab.sh(n, 'ls /run/muster-vip')).stdout, 180).toContain('membership.no');
    expect(await holders(operator, address, [11, 12, 13])).toEqual([11]);
  });

  it('comes back with a restore onto a reinstalled master', async () => {
    const { lab, operator } = scene;
    await lab.off(12, 13);
    await operator.succeed('etcd', 'backup', '-o', 'backup');
    await lab.reinstall(11);
    await operator.succeed('etcd', 'restore', 'backup', '--accept-new-host-key', 'h11', '--yes');
    await expectVip(operator, lab.address(100), [11]);
  });

  it("goes with a reset, which spares the operator's own keepalived", async () => {
    const { lab, operator } = scene;
    const instance = `interface eth0\n virtual_router_id 7\n virtual_ipaddress {\n ${lab.address(200)}/128\n }`;
    const input = `vrrp_instance theirs {\n ${instance}\n}\n`;
    await lab.sh(11, 'cat > /etc/keepalived/keepalived.conf && systemctl start keepalived', { input });
    await eventually(() => holders(operator, lab.address(200), [11])).toEqual([11]);
    await expectVip(operator, lab.address(100), [11]);

    await operator.expectExit(3, 'reset', '--yes');
    expect(await holders(operator, lab.address(100), [11])).toEqual([]);
    expect(await holders(operator, lab.address(200), [11])).toEqual([11]);
  });
});
