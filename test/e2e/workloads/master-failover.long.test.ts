import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { expectCluster, memberNames, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { failedHosts, note, startWatch } from './watching.js';

describeOnLab('the failover of a master', () => {
  const scene = stage([11, 12, 13, 31], { name: 'failover' });

  const apply = (powerOffCommand?: string) => {
    const settings = { failover: { enabled: true, period: '1s', maxUnhealthy: 2, powerOffCommand } };
    return scene.operator.apply({ masters: [11, 12, 13], spares: [31], settings });
  };
  const expectNothingChanged = async () => {
    expect(await memberNames(scene.lab, 11)).toEqual(['h11', 'h12', 'h13']);
    expect(Object.keys(await nodes(scene.lab, 11))).toEqual(['h11', 'h12', 'h13']);
    expect(await tracesOn(scene.lab, 31)).toEqual([]);
  };

  beforeAll(() => apply());

  it('keeps its member and its Node, and joins no spare, without a power-off command', async () => {
    const { lab, operator } = scene;
    const watch = startWatch(operator);
    await lab.off(13);
    await watch.expectEvent(note(/h13 is dead/));
    await watch.stop();
    expect(await failedHosts(operator)).toEqual([lab.address(13)]);
    await operator.succeed('watch', '--once');
    await expectNothingChanged();
  });

  it('does the same when the command fails', async () => {
    await apply('false');
    expect(await scene.operator.expectExit(1, 'watch', '--once')).toContain('exit code 1');
    await expectNothingChanged();
  });

  it('replaces it with a spare when the command succeeds, and apply agrees', async () => {
    const { lab, operator } = scene;
    await apply('touch $MUSTER_NODE_NAME-$MUSTER_ROLE');
    await operator.succeed('watch', '--once');
    expect(existsSync(join(operator.folder, 'h13-master'))).toBe(true);
    await expectCluster(lab, [11, 12, 31]);
    await operator.expectSettled();
  });

  it('takes the master back on request, and returns the spare', async () => {
    const { lab, operator } = scene;
    await lab.on(13);
    await operator.succeed('apply', '--yes', '--rejoin', lab.address(13));
    await expectCluster(lab, [11, 12, 13]);
    expect(await tracesOn(lab, 31)).toEqual([]);
    expect(await operator.states()).toMatchObject({ h13: 'ready', [lab.address(31)]: 'spare' });
    await operator.expectSettled();
  });

  it('switches nothing off and joins nothing when two of three masters are dead', async () => {
    const { lab, operator } = scene;
    await apply('touch switched-off');
    await lab.off(12, 13);
    const watch = startWatch(operator);
    await watch.expectEvent(note(/quorum/));
    await watch.stop();
    expect(existsSync(join(operator.folder, 'switched-off'))).toBe(false);
    expect(await tracesOn(lab, 31)).toEqual([]);

    await lab.on(12, 13);
    await expectLiveCluster(lab, [11, 12, 13], []);
  });
});
