import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { balancerOf, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { runUnderFire } from '../support/under-fire.js';

/** How long after its start a long step is well under way. */
const MIDDLE_MS = { init: 3000, join: 4000, drain: 700, 'ssh-cleanup': 600 };

describeOnLab('a kill at any moment', () => {
  const scene = stage([11, 12, 21], { name: 'kill' });

  const applyUnderFire = () => runUnderFire(scene.operator, ['apply', '--yes'], MIDDLE_MS);

  it('finishes the creation of a cluster, and the join of a master', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [11], workers: [21] });
    expect(await applyUnderFire()).toContain('middle of init h11');
    operator.write({ masters: [11, 12], workers: [21] });
    expect(await applyUnderFire()).toEqual(
      expect.arrayContaining(['start of join h12', 'middle of join h12', 'end of join h12']),
    );

    await expectCluster(lab, [11, 12], [21]);
    expect(await balancerOf(lab, 21)).toEqual([11, 12]);
    const secrets = (await get(lab, 11, '-n', 'kube-system', 'secrets')).items.map(({ metadata }) => metadata.name);
    expect(secrets.filter((name) => /^(bootstrap-token|kubeadm-certs)/.test(name))).toEqual([]);
  });

  it('finishes the removal of a master', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [12], workers: [21] });
    const kinds = ['cordon', 'drain', 'etcd-snapshot', 'etcd-member-remove', 'ssh-cleanup', 'delete-node'];
    expect(await applyUnderFire()).toEqual(
      expect.arrayContaining([...kinds.map((kind) => `start of ${kind} h11`), 'middle of ssh-cleanup h11']),
    );

    await expectCluster(lab, [12], [21]);
    expect(await tracesOn(lab, 11)).toEqual([]);
    expect(await balancerOf(lab, 21)).toEqual([12]);
    expect(await operator.states()).toEqual({ h12: 'ready', h21: 'ready' });
  });

  it('finishes a join whose connection dropped, and stops at once on a second Ctrl-C', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [12], workers: [11, 21] });
    const dropped = await operator.until(
      ['apply', '--yes'],
      ({ text }) => text === 'kubeadm join',
      async () => {
        await sleep(1000);
        await lab.sh(11, 'pkill -KILL -f "^sshd(-session)?: root"');
      },
    );
    expect(dropped.exitCode).toBe(1);

    const stopped = await operator.until(
      ['apply', '--yes'],
      ({ event }) => event === 'step-started',
      async (run) => {
        run.kill('SIGINT');
        await sleep(20);
        run.kill('SIGINT');
      },
    );
    expect(stopped.exitCode).toBe(130);
    expect(stopped.all).toContain('Stopped at once');

    await operator.succeed('apply', '--yes');
    await expectCluster(lab, [12], [11, 21]);
  });
});
