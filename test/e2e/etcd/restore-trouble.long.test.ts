import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { balancerOf, eventually, fences, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';

describeOnLab('a restore on a bad day', () => {
  const scene = stage([11, 12, 13, 14, 21], { name: 'restore-trouble' });
  const write = (name: string) => scene.lab.kubectl(11, 'create', 'secret', 'generic', name);
  const written = async (via: number) =>
    (await get(scene.lab, via, 'secrets')).items.map(({ metadata }) => metadata.name);

  beforeAll(async () => {
    await scene.operator.apply({ masters: [11, 12, 13], workers: [21] });
    await write('before');
    await scene.operator.succeed('etcd', 'backup', '-o', 'backup');
  });

  it('is finished by the same command, however often it is killed', async () => {
    const { lab, operator } = scene;
    await write('after');
    const restore = ['etcd', 'restore', 'backup', '--yes'];
    const killAt = async (event: string, kind: string, when?: () => Promise<unknown>) => {
      const matches = (each) => each.event === event && each.kind === kind;
      const killed = await operator.until(restore, matches, async (run) => {
        await when?.();
        run.kill('SIGKILL');
      });
      expect(killed.matched, killed.all).toBe(true);
    };

    await killAt('step-finished', 'stop-control-plane');
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('muster etcd restore');
    await killAt('progress', 'etcd-restore', () =>
      eventually(async () => (await lab.sh(11, 'ls /var/lib/etcd')).stdout).toContain('before-restore-'),
    );
    await killAt('step-started', 'reconcile');
    await killAt('step-started', 'ssh-cleanup');
    await killAt('progress', 'join');
    await operator.succeed(...restore);

    expect(await written(11)).toEqual(['before']);
    await lab.sh(11, 'grep -rq /registry/secrets/default/after /var/lib/etcd/before-*');
    await expectLiveCluster(lab, [11, 12, 13], [21]);
    await operator.expectSettled();
  });

  it('reads an automatic snapshot, and removes a master that is dead', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'remove', 'h13', '--yes');
    await write('later');
    await lab.off(11);
    const snapshots = join(operator.home, 'lab/snapshots');

    await operator.succeed('etcd', 'restore', join(snapshots, readdirSync(snapshots).sort().at(-1)), '--yes');

    expect(await written(12)).toEqual(['before']);
    await expectLiveCluster(lab, [12], [21]);
    expect(await fences(lab, 12)).toEqual(['h11']);
    expect(await balancerOf(lab, 21)).toEqual([12]);
  });

  it('restores onto a new address when the last master is lost', async () => {
    const { lab, operator } = scene;
    await lab.off(12);
    operator.write({ masters: [14], workers: [21] });
    await operator.expectExit(3, 'apply', '--yes');

    await operator.succeed('etcd', 'restore', 'backup', '--yes');

    expect(await written(14)).toEqual(['before']);
    await expectLiveCluster(lab, [14], [21]);
    expect(await fences(lab, 14)).toEqual(['h11', 'h12']);
    expect(await balancerOf(lab, 21)).toEqual([14]);
    await operator.expectSettled();
  });
});
