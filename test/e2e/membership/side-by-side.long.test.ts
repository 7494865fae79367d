import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { expectCluster, memberNames, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const WAITING = 'waiting for its turn to join etcd';
const APPLY = ['apply', '--yes'];

describeOnLab('masters that join side by side', () => {
  const scene = stage([11, 12, 13], { name: 'beside' });
  const shrink = () => scene.operator.apply({ masters: [11] }, '--allow-mass-removal', '--no-wait-for-replacements');

  const pki = '/etc/kubernetes/pki/etcd';
  const etcdctl = () =>
    `/opt/lab/etcdctl --endpoints ${scene.lab.address(11)}:2379 --cacert ${pki}/ca.crt --cert ${pki}/peer.crt --key ${pki}/peer.key`;

  /** Puts shell code before each `kubeadm join`, other than those of single phases. */
  const beforeJoin = (n: number, code: string) =>
    scene.lab.sh(n, 'cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', {
      input: `#!/bin/sh\nif [ "$1" = join ] && [ "$2" != phase ]; then ${code}; fi\nexec /usr/bin/kubeadm "$@"\n`,
    });

  it('get ready at once, and reach etcd only when the one before is a voter', async () => {
    const { lab, operator } = scene;
    await beforeJoin(13, `${etcdctl()} member list > /root/members`);
    operator.write({ masters: [11, 12, 13] });
    const { events, exitCode, all } = await operator.until(APPLY, Boolean, () => {});
    expect(exitCode, all).toBe(0);

    await expectCluster(lab, [11, 12, 13]);
    const seen = (await lab.sh(13, 'cut -d, -f3,6 /root/members | sort')).stdout;
    expect(seen.split('\n')).toEqual([' h11, false', ' h12, false']);
    const at = (fields) => events.findIndex((event) => Object.keys(fields).every((key) => event[key] === fields[key]));
    expect(at({ name: 'h13', text: WAITING })).toBeGreaterThan(0);
    expect(at({ name: 'h13', text: WAITING })).toBeLessThan(at({ name: 'h12', kind: 'join', outcome: 'done' }));
    expect((await lab.sh(13, 'ls /run')).stdout).not.toContain('muster-discovery');
  });

  it('do not depend on each other', async () => {
    const { lab, operator } = scene;
    await shrink();
    await beforeJoin(12, 'sleep 5; echo error: disk on fire; exit 1');
    operator.write({ masters: [11, 12, 13] });
    expect(await operator.expectExit(1, ...APPLY)).toContain('h12 is blank again');
    await expectCluster(lab, [11, 13]);
    expect(await tracesOn(lab, 12)).toEqual([]);
    await lab.sh(12, 'rm /usr/local/bin/kubeadm');
  });

  it('are undone and refused if etcd cannot take them at their turn', async () => {
    const { lab, operator } = scene;
    await shrink();
    await beforeJoin(12, `${etcdctl()} member add stray --learner --peer-urls https://${lab.address(19)}:2380; exit 1`);
    operator.write({ masters: [11, 12, 13] });
    const { events } = await operator.until(APPLY, Boolean, () => {});
    const end = events.find(({ event, kind, name }) => event === 'step-finished' && kind === 'join' && name === 'h13');
    expect(end).toMatchObject({ outcome: 'blocked', problem: { code: 'etcd-unhealthy' } });
    expect(await tracesOn(lab, 13)).toEqual([]);

    await lab.sh(12, 'rm /usr/local/bin/kubeadm');
    await lab.sh(11, `${etcdctl()} member remove $(${etcdctl()} member list | grep unstarted | cut -d, -f1)`);
    await expectCluster(lab, [11]);
  });

  it.each([
    ['while the second gets ready', 1, 'kubeadm join', 700],
    ['while the second waits for its turn', 1, WAITING, 0],
    ['as the second gets its turn', 2, 'kubeadm join', 0],
    ['while the second joins etcd', 2, 'kubeadm join', 4000],
  ])('are finished after a kill %s', async (_, nth, text, delayMs) => {
    const { lab, operator } = scene;
    await shrink();
    operator.write({ masters: [11, 12, 13] });
    let seen = 0;
    const killed = await operator.until(
      APPLY,
      (event) => event.name === 'h13' && event.text === text && ++seen === nth,
      (run) => sleep(delayMs).then(() => run.kill('SIGKILL')),
    );
    expect(killed).toMatchObject({ matched: true, exitCode: undefined });
    await operator.succeed(...APPLY);
    await expectCluster(lab, [11, 12, 13]);
  });

  it('stop if the first dies once it is a voter, and etcd is then recovered', async () => {
    const { lab, operator } = scene;
    await shrink();
    await beforeJoin(13, 'sleep 3');
    operator.write({ masters: [11, 12, 13] });
    let seen = 0;
    const run = await operator.until(
      APPLY,
      ({ name, text }) => name === 'h13' && text === 'kubeadm join' && ++seen === 2,
      () => lab.off(12),
    );
    expect(run.exitCode).toBe(1);
    expect(run.all).toContain('join on h13 was stopped, because the etcd on h12 has gone down');

    await operator.succeed('etcd', 'recover', '--from', 'h11', '--dead', 'h12', '--yes');
    expect(await memberNames(lab, 11)).toEqual(['h11']);
    await operator.apply({ masters: [11, 13] });
    await expectCluster(lab, [11, 13]);
  });
});
