import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually, get, nodes } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { roster } from './cluster.js';
import { MASTER } from './manifests.js';
import { failedHosts } from './watching.js';

const PERIOD_SECONDS = 50;

describeOnLab('watch switches no machine off', () => {
  const scene = stage([MASTER, 21], { name: 'holding' });
  let teammate: Operator;

  const apply = (operator: Operator, enabled: boolean) => {
    const failover = { enabled, period: `${PERIOD_SECONDS}s`, powerOffCommand: 'touch switched-off' };
    return operator.apply(roster(scene.lab, [21], { settings: { failover } }), '--connect-timeout', '2s');
  };
  const watchOnce = (code: number) => scene.operator.expectExit(code, 'watch', '--once', '--connect-timeout', '2s');
  const wasSwitchedOff = () => existsSync(join(scene.operator.folder, 'switched-off'));
  const leaseSeconds = async () => {
    const { spec } = await get(scene.lab, MASTER, '-n', 'kube-node-lease', 'lease', 'h21');
    return (Date.now() - Date.parse(spec.renewTime)) / 1000;
  };

  beforeAll(async () => {
    teammate = new Operator(scene.lab);
    await apply(scene.operator, true);
  });
  afterAll(() => teammate?.leave());

  it('on the record of an earlier failure, from which the host recovered unwatched', async () => {
    const { lab, operator } = scene;
    await lab.cut(21);
    await eventually(leaseSeconds).toBeGreaterThan(17);
    await watchOnce(0);
    const recordIsDue = sleep(PERIOD_SECONDS * 1000);
    expect(await failedHosts(operator)).toEqual([lab.address(21)]);

    await lab.heal(21);
    await recordIsDue;
    await eventually(leaseSeconds).toBeLessThan(5);
    await lab.cut(21);
    await eventually(leaseSeconds).toBeGreaterThan(17);
    await watchOnce(0);
    expect(wasSwitchedOff()).toBe(false);
    expect(await nodes(lab, MASTER)).toHaveProperty('h21');
  });

  it('once a teammate has applied other settings', async () => {
    await apply(teammate, false);
    await eventually(leaseSeconds).toBeGreaterThan(PERIOD_SECONDS + 10);
    expect(await watchOnce(3)).toMatch(/applied a Clusterfile.*muster apply/s);
    expect(wasSwitchedOff()).toBe(false);
    expect(await nodes(scene.lab, MASTER)).toHaveProperty('h21');
  });

  it('until the lease is as old as the period, and the last apply had its own settings', async () => {
    await apply(teammate, true);
    await watchOnce(0);
    expect(wasSwitchedOff()).toBe(true);
    expect(await nodes(scene.lab, MASTER)).toEqual({ h11: true });
  });
});
