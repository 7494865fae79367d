import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { eventually } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { expectVip, holders } from './vip.js';

const MASTERS = [11, 12, 13];

describeOnLab('apiVip', () => {
  const scene = stage(MASTERS, { mirror: true });
  const withVip = (n: number) => ({ masters: MASTERS, settings: { apiVip: { address: scene.lab.address(n) } } });
  let holder: number;

  it('is refused while another machine has the address', async () => {
    // The operator's own machine.
    scene.operator.write(withVip(1));
    const { blocked, steps } = await scene.operator.json('plan');
    expect(steps).toEqual([]);
    expect(blocked).toMatchObject([{ code: 'vip-in-use', message: expect.stringContaining('02:00:00:00:00:01') }]);
  });

  it('comes up with a new cluster, on one master', async () => {
    const { lab, operator } = scene;
    await operator.apply(withVip(100));
    holder = await expectVip(operator, lab.address(100), MASTERS);
    await eventually(() => operator.json('status')).toMatchObject({
      apiVip: { holders: [`h${holder}`] },
      problems: [],
    });
    await operator.expectSettled();
  });

  it('moves when its holder loses power, and stays when that one is back', async () => {
    const { lab, operator } = scene;
    const others = MASTERS.filter((n) => n !== holder);
    await lab.off(holder);
    const next = await expectVip(operator, lab.address(100), others);

    await lab.on(holder);
    await eventually(async () => (await lab.sh(holder, 'ls /run/muster-vip')).stdout).toContain('membership.yes');
    // Longer than it takes a master that hears no adverts to claim the address.
    await sleep(3000);
    expect(await holders(operator, lab.address(100), MASTERS)).toEqual([next]);
  });
});
