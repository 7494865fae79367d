import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { eventually, expectCluster, get, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { applyExpecting, expectPods, podsOf, roster } from './cluster.js';
import { budget, create, deployment, MASTER, statefulSet } from './manifests.js';
import { startWebhook, WEBHOOK } from './webhook.js';

describeOnLab('a host that is not what it seems', () => {
  const workers = [21, 22, 23, 24, 25];
  const scene = stage([MASTER, ...workers], { name: 'force' });

  const muster = async (code: number, ...args: string[]) =>
    (await scene.operator.expectExit(code, ...args)).replace(/\s+/g, ' ');
  const remove = (code: number, n: number, ...args: string[]) =>
    muster(code, 'node', 'remove', `h${n}`, '--yes', ...args);
  const renewMachineId = (n: number) => scene.lab.sh(n, 'tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id');
  const taintsOf = async (n: number) =>
    ((await get(scene.lab, MASTER, 'node', `h${n}`)).spec.taints ?? []).map(({ key }) => key);
  const readyOffOf = (n: number) => [expect.stringMatching(new RegExp(`^ready on (?!h${n})`))];

  beforeAll(async () => {
    const { lab, operator } = scene;
    await applyExpecting(0, operator, roster(lab, workers));
    await create(
      lab,
      deployment('first', { prefers: 21 }),
      budget('first', 'first', { minAvailable: 1 }),
      deployment('second', { prefers: 22 }),
      budget('second', 'second', { minAvailable: 1 }),
      statefulSet('third', { prefers: 23 }),
    );
    await expectPods(lab, { first: ['ready on h21'], second: ['ready on h22'], third: ['ready on h23'] });
  });

  it('is drained under its budget, and loses its Node, after its new machine ID was accepted', async () => {
    const { lab, operator } = scene;
    const before = await podsOf(lab, 'first');
    await renewMachineId(21);
    await muster(0, 'apply', '--yes', '--accept-new-host-key', 'h21');
    expect(await operator.states()).toMatchObject({ h21: 'ready' });

    expect(await remove(3, 21, '--drain-timeout', '2s')).toMatch(/default\/first-\S+ may not be evicted/);
    expect(await podsOf(lab, 'first')).toEqual(before);
    expect(await tracesOn(lab, 21)).toContain('/etc/kubernetes/kubelet.conf');

    await lab.kubectl(MASTER, 'delete', 'poddisruptionbudget', 'first');
    await remove(0, 21);
    expect(await nodes(lab, MASTER)).not.toHaveProperty('h21');
    expect(await tracesOn(lab, 21)).toEqual([]);
    await expectPods(lab, { first: readyOffOf(21) });
  });

  it('is not taken for off when it is forced with a new machine ID, while it renews its lease', async () => {
    const { lab } = scene;
    const before = await podsOf(lab, 'second');
    await renewMachineId(22);
    expect(await remove(3, 22, '--force', '--drain-timeout', '2s')).toMatch(/default\/second-\S+ may not be evicted/);
    expect(await podsOf(lab, 'second')).toEqual(before);
    expect(await taintsOf(22)).not.toContain('node.kubernetes.io/out-of-service');

    await lab.kubectl(MASTER, 'delete', 'poddisruptionbudget', 'second');
    await remove(0, 22, '--force');
    expect(await nodes(lab, MASTER)).not.toHaveProperty('h22');
    await expectPods(lab, { second: readyOffOf(22) });
    await lab.off(22);
  });

  it('has its dead runtime named, and under force has its pods stopped and is wiped', async () => {
    const { lab } = scene;
    const podProcesses = async () => (await lab.sh(23, 'grep -ls kubepods /proc/[0-9]*/cgroup || true')).stdout;
    const before = await podsOf(lab, 'third');
    await lab.sh(23, 'systemctl stop containerd');

    const refusal = await remove(3, 23);
    expect(refusal).toMatch(/container runtime on h23 is down.*containerd\.sock.*muster node remove \S+ --force/);
    expect(await podsOf(lab, 'third')).toMatchObject([{ uid: before[0].uid, state: expect.stringMatching(/ready/) }]);
    expect(await podProcesses()).not.toBe('');

    let atWipe;
    const { exitCode, all } = await scene.operator.until(
      ['node', 'remove', 'h23', '--yes', '--force'],
      ({ kind, event }) => kind === 'drain' && event === 'step-finished',
      async () => (atWipe = (await lab.sh(23, `grep -ls pod${before[0].uid} /proc/[0-9]*/cgroup || true`)).stdout),
    );
    expect(exitCode, all).toBe(0);
    expect(atWipe).toBe('');
    expect(await podProcesses()).toBe('');
    expect(await nodes(lab, MASTER)).not.toHaveProperty('h23');
    await expectPods(lab, { third: readyOffOf(23) });
  });

  it("is forced out though it ran the only pod of a webhook that guards Nodes and pods' deletion", async () => {
    const { lab } = scene;
    const configuration = await startWebhook(lab, 24, { nodes: ['UPDATE', 'DELETE'], pods: ['DELETE'] }, 10);
    await expectPods(lab, { guard: ['ready on h24'] });
    await create(lab, configuration);
    const touchNode = () => lab.kubectl(MASTER, 'annotate', 'node', 'h25', `at=${Date.now()}`, '--dry-run=server');
    await eventually(touchNode).toContain('annotated');
    const before = await get(lab, MASTER, 'validatingwebhookconfiguration', 'guard');

    await lab.off(24);
    await expect(touchNode()).rejects.toThrow(/failed calling webhook/);
    expect(await remove(0, 24, '--force')).toContain(WEBHOOK);

    await expectCluster(lab, [MASTER], [25]);
    expect(await podsOf(lab, 'guard')).toMatchObject([{ node: 'h25', state: 'ready' }]);
    expect((await podsOf(lab)).map(({ node }) => node)).not.toContain('h24');
    expect(await get(lab, MASTER, 'validatingwebhookconfiguration', 'guard')).toEqual(before);
  });

  it('is not called broken when our own packets are dropped in the middle of a look', async () => {
    const { lab } = scene;
    // A frozen etcd keeps the look open after the master has been inspected, which runs `df`.
    await lab.sh(
      MASTER,
      `printf '#!/bin/sh\\ntouch /run/inspected\\nexec /usr/bin/df "$@"\\n' > /usr/local/bin/df
       chmod +x /usr/local/bin/df
       kill -STOP $(pidof etcd)`,
    );
    const status = muster(0, 'status');
    await lab.sh(MASTER, 'until [ -e /run/inspected ]; do sleep 0.1; done');
    await sleep(1500);
    for (const n of [MASTER, 25]) await lab.hideFromOperator(n);
    await lab.sh(MASTER, 'kill -CONT $(pidof etcd)');

    const output = await status;
    expect(output).toContain("Check this machine's connection");
    expect(output).not.toMatch(/restore|reset|recover|unhealthy|quorum/);
    await expectCluster(lab, [MASTER], [25]);
  });

  it('has no trace left once the runtime that was dead during its wipe is back', async () => {
    await scene.lab.sh(23, 'systemctl start containerd');
    await eventually(() => tracesOn(scene.lab, 23), 10).toEqual([]);
  });
});
