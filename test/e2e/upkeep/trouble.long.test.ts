import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually, expectCluster, nodes } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { applyExpecting, expectPods, roster } from '../workloads/cluster.js';
import { create, deployment } from '../workloads/manifests.js';
import { breakNextBoot, cordoned, countBoots, eventsOn, PATCH } from './boots.js';

const HOSTS = [11, 21, 22];

describeOnLab('maintenance and reboots, with one master and failover', () => {
  const scene = stage(HOSTS, { name: 'upkeep' });
  const poweredOff = () => join(scene.operator.folder, 'powered-off');
  const wanted = (workers = [21, 22]) => {
    const failover = { enabled: true, period: '1s', powerOffCommand: `touch ${poweredOff()}` };
    return roster(scene.lab, workers, { settings: { failover } });
  };
  const reboot = async (code: number, ...args: string[]) =>
    (await scene.operator.expectExit(code, 'node', 'reboot', ...args, '--yes')).replace(/\s+/g, ' ');

  /** Two rounds would record a failure and then act on it. */
  async function expectWatchLeavesAlone(n: number) {
    const { lab, operator } = scene;
    await eventually(() => nodes(lab, 11)).toMatchObject({ [`h${n}`]: false });
    await operator.succeed('watch', '--once');
    await operator.succeed('watch', '--once');
    expect((await operator.json('status')).failures).toEqual([]);
    expect(existsSync(poweredOff())).toBe(false);
    expect(await nodes(lab, 11)).toHaveProperty(`h${n}`);
  }

  beforeAll(async () => {
    await Promise.all([scene.operator.apply(wanted()), countBoots(scene.lab, HOSTS)]);
  });

  it('reboots only the host that asks for it', async () => {
    const { lab } = scene;
    await lab.sh(22, 'touch /run/reboot-required');
    expect(await reboot(0, '--all', '--if-required')).toContain('No reboot is required on h11 and h21');
    expect(await eventsOn(lab, HOSTS)).toEqual(['', '', 'boot']);
    expect(await reboot(0, '--all', '--if-required')).toContain('Nothing to do');
  });

  it('refuses maintenance of the only master', async () => {
    expect(await scene.operator.expectExit(3, 'node', 'maintenance', 'h11', '--yes')).toContain('no quorum');
    expect(await cordoned(scene.lab, 11)).toEqual([]);
  });

  it('drains a host for maintenance, and tells a teammate who did', async () => {
    const { lab, operator } = scene;
    await create(lab, deployment('web', { prefers: 21 }));
    await expectPods(lab, { web: ['ready on h21'] });
    await operator.succeed('node', 'maintenance', 'h21', '--yes');
    await expectPods(lab, { web: ['ready on h22'] });
    expect(await cordoned(lab, 11)).toEqual(['h21']);

    const teammate = new Operator(lab);
    teammate.write(wanted());
    const { hosts } = await teammate.json('status', '-f', teammate.file).finally(() => teammate.leave());
    expect(hosts.find(({ name }) => name === 'h21').maintenance).toEqual({
      who: expect.stringContaining('@'),
      since: expect.any(String),
    });
  });

  it('neither repairs nor removes it while it is on', async () => {
    const { lab, operator } = scene;
    await lab.sh(21, 'systemctl stop kubelet');
    expect(await applyExpecting(3, operator, wanted([22]))).toContain('h21 is in maintenance. It is not removed');
    expect(await applyExpecting(0, operator, wanted())).toContain('h21 is in maintenance since');
    expect((await lab.sh(21, 'systemctl is-active kubelet || true')).stdout).toBe('inactive');
  });

  it('does not fail it over while it is off, and returns it to service', async () => {
    const { lab, operator } = scene;
    await lab.off(21);
    await expectWatchLeavesAlone(21);
    expect(await operator.succeed('status')).not.toContain('--force');

    await lab.on(21);
    await operator.succeed('node', 'maintenance', 'h21', '--end', '--yes');
    await expectCluster(lab, [11], [21, 22]);
    expect(await cordoned(lab, 11)).toEqual([]);
    await eventsOn(lab, HOSTS);
  });

  it('reboots nothing after a command that fails, and abort lifts the cordon', async () => {
    const { lab, operator } = scene;
    expect(await reboot(1, 'h21', 'h22', '--run', 'echo no space left; false')).toContain('no space left');
    expect(await cordoned(lab, 11)).toEqual(['h21']);
    await operator.succeed('abort', '--yes');
    expect(await cordoned(lab, 11)).toEqual([]);
    expect(await eventsOn(lab, HOSTS)).toEqual(['', '', '']);
  });

  it('stops at a host that does not return, which watch leaves alone, and goes on when it is back', async () => {
    const { lab, operator } = scene;
    await breakNextBoot(lab, 21);
    expect(await reboot(1, 'h21', 'h22', '--run', PATCH, '--boot-timeout', '15s')).toContain('h21 has not rebooted');
    await lab.off(21);
    await expectWatchLeavesAlone(21);
    expect(await operator.succeed('status')).toContain('told to reboot');

    await lab.on(21);
    await reboot(
      0,
      'h21',
      'h22',
      '--run',
      `${PATCH}; [ $MUSTER_NODE_NAME != h22 ] || touch /run/reboot-required`,
      '--if-required',
    );
    expect(await eventsOn(lab, HOSTS)).toEqual(['', 'patch boot', 'patch boot']);
    expect(await cordoned(lab, 11)).toEqual([]);
  });

  it('states the outage of the only master, and resumes while its API is still down', async () => {
    const { lab, operator } = scene;
    const isDown = ({ kind, text }) => kind === 'reboot' && text === 'waiting for it to boot';
    await breakNextBoot(lab, 11);
    const killed = await operator.until(['node', 'reboot', 'h11', '--yes'], isDown, (run) => run.kill('SIGKILL'));
    expect(killed.events[0], killed.all).toMatchObject({ event: 'plan', outage: true });
    await lab.off(11);

    const resumed = operator.muster('node', 'reboot', 'h11', '--yes');
    for await (const line of resumed.iterable({ from: 'all' })) if (line.includes('The API is down')) await lab.on(11);
    const { exitCode, all } = await resumed;
    expect(exitCode, all).toBe(0);
    expect(await eventsOn(lab, HOSTS)).toEqual(['boot', '', '']);
    await expectCluster(lab, [11], [21, 22]);
    expect(await cordoned(lab, 11)).toEqual([]);
    await operator.expectSettled();
  });
});
