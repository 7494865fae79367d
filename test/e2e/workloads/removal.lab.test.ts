import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, expectCluster, get, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { applyExpecting, attachments, clearWorkloads, expectPods, podsOf, roster } from './cluster.js';
import { DRIVER, FINALIZER, TestDriver } from './csi/driver.js';
import {
  barePod,
  budget,
  create,
  csiVolume,
  deployment,
  localVolume,
  MASTER,
  service,
  statefulSet,
} from './manifests.js';

const shell = (script: string) => ['/bin/busybox', 'sh', '-c', script];

describeOnLab('the workloads of a host that leaves', () => {
  const scene = stage([MASTER, 21, 22, 23, 24], { name: 'removal' });
  let driver: TestDriver;

  const apply = (code: number, workers: number[], ...args: string[]) =>
    applyExpecting(code, scene.operator, roster(scene.lab, workers), ...args);
  const specOf = async (n: number) => (await get(scene.lab, MASTER, 'node', `h${n}`)).spec;
  const expectCordonedAndUnwiped = async (n: number) => {
    expect(await specOf(n)).toMatchObject({ unschedulable: true });
    expect(await tracesOn(scene.lab, n)).toContain('/etc/kubernetes/kubelet.conf');
  };

  beforeAll(async () => {
    const { lab } = scene;
    await apply(0, [21, 22, 23, 24]);
    driver = new TestDriver(lab, MASTER);
    await driver.start([21, 22, 23, 24]);
    await lab.kubectl(MASTER, 'label', 'node', 'h21', 'disk=fast');
    await create(
      lab,
      deployment('guarded', { prefers: 21 }),
      budget('strict', 'guarded', { minAvailable: 1 }),
      deployment('picky', { spec: { nodeSelector: { disk: 'fast' } } }),
      deployment('cache', { prefers: 21, spec: { volumes: [{ name: 'scratch', emptyDir: {} }] } }),
      barePod('loner', { prefers: 21 }),
      ...localVolume('archive', 21),
    );
    const there = ['ready on h21'];
    await expectPods(lab, { guarded: there, picky: there, cache: there, loner: there });
  });
  afterAll(() => driver?.stop());

  it('are previewed by the plan, which changes nothing', async () => {
    const { lab, operator } = scene;
    const before = await podsOf(lab);
    operator.write(roster(lab, [22, 23, 24]));
    const plan = (await operator.succeed('plan', '--delete-local-data')).replace(/\s+/g, ' ');

    expect(plan).toMatch(/3 pods to move: default\/cache-\S+ default\/guarded-\S+ (and )?default\/picky-/);
    expect(plan).toMatch(/budget default\/strict blocks default\/guarded-/);
    expect(plan).toContain('lost, with no controller: default/loner');
    expect(plan).toMatch(/local data lost: emptyDir scratch of default\/cache-\S+ (and )?local volume archive/);
    expect(plan).toMatch(/fits nowhere else \(no other node matches its node selector\): default\/picky-/);
    expect(await podsOf(lab)).toEqual(before);
  });

  it('lose no local data and no unmanaged pod without consent', async () => {
    const before = await podsOf(scene.lab);
    const output = await apply(3, [22, 23, 24]);
    expect(output).toMatch(/would lose emptyDir scratch.*local volume archive.*default\/loner.*--delete-local-data/);
    expect(await podsOf(scene.lab)).toEqual(before);
    expect(await specOf(21)).not.toHaveProperty('unschedulable');
  });

  it('are not touched when budgets overlap', async () => {
    const { lab } = scene;
    const before = await podsOf(lab);
    await create(lab, budget('second', 'guarded', { maxUnavailable: 1 }));
    const output = await apply(3, [22, 23, 24], '--delete-local-data');
    expect(output).toMatch(/default\/guarded-\S+ on h21 is under 2 disruption budgets, default\/second/);
    expect(await podsOf(lab)).toEqual(before);
    await lab.kubectl(MASTER, 'delete', 'poddisruptionbudget', 'second');
  });

  it('block the removal at the deadline while a budget allows no eviction', async () => {
    const { lab } = scene;
    const guarded = await podsOf(lab, 'guarded');
    const output = await apply(3, [22, 23, 24], '--delete-local-data', '--drain-timeout', '3s');
    expect(output).toMatch(/default\/guarded-\S+ may not be evicted \(The disruption budget strict needs 1/);
    expect(await podsOf(lab, 'guarded')).toEqual(guarded);
    await expectCordonedAndUnwiped(21);
  });

  it('pass a budget with --ignore-budgets', async () => {
    await apply(3, [22, 23, 24], '--delete-local-data', '--ignore-budgets', '--drain-timeout', '1s');
    await expectPods(scene.lab, { guarded: [expect.stringMatching(/^ready on h2[234]/)], picky: ['pending'] });
  });

  it("block the removal with the scheduler's reason while a replacement is Pending", async () => {
    const output = await apply(3, [22, 23, 24], '--delete-local-data', '--drain-timeout', '2s');
    expect(output).toMatch(/Deployment default\/picky has 0 of 1 pods.*didn't match Pod's node affinity\/selector/);
    await expectCordonedAndUnwiped(21);

    await scene.operator.succeed('abort', '--yes');
    expect(await specOf(21)).not.toHaveProperty('unschedulable');
    await clearWorkloads(scene.lab);
  });

  it('serve without an outage while two workers drain side by side, and never move between those', async () => {
    const { lab, operator } = scene;
    const server = {
      command: shell('echo ok > /dev/shm/index.html; exec /bin/busybox httpd -f -p 80 -h /dev/shm'),
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, timeoutSeconds: 10 },
    };
    // httpd ignores SIGTERM as process 1, and so serves while kube-proxy takes it out of the Service.
    const web = { prefers: 21, container: server, spec: { terminationGracePeriodSeconds: 5 } };
    await create(
      lab,
      deployment('web', web, { replicas: 3 }),
      service('web', 80),
      budget('web', 'web', { minAvailable: 2 }),
      ...csiVolume('ledger', DRIVER),
      statefulSet('ledger', { prefers: 22, claim: 'ledger' }),
    );
    await expectPods(lab, { web: Array(3).fill('ready on h21'), ledger: ['ready on h22'] });
    const { clusterIP } = (await get(lab, MASTER, 'service', 'web')).spec;
    const call = `/bin/busybox timeout 10 /bin/busybox wget -qO- http://${clusterIP}`;
    await lab.sh(24, `until ${call}; do sleep 0.2; done`);
    const client = lab.sh(24, `until [ -e /run/enough ]; do ${call} || echo outage; sleep 0.1; done`);
    await lab.kubectl(MASTER, 'delete', 'events', '--all');

    operator.write(roster(lab, [23, 24], { settings: { drain: { deleteLocalData: true } } }));
    let atFirstWipe;
    const { events, exitCode, all } = await operator.until(
      ['apply', '--yes'],
      ({ kind, name }) => kind === 'ssh-cleanup' && name === 'h22',
      async () => (atFirstWipe = { pods: await podsOf(lab, 'ledger'), attached: await attachments(lab) }),
    );
    expect(exitCode, all).toBe(0);
    await lab.sh(24, 'touch /run/enough');

    const answers = (await client).stdout.split('\n');
    expect(new Set(answers)).toEqual(new Set(['ok']));
    expect(answers.length).toBeGreaterThan(20);
    const drains = events.filter(({ kind, event }) => kind === 'drain' && event.startsWith('step-'));
    expect(drains.slice(0, 2)).toMatchObject([{ event: 'step-started' }, { event: 'step-started' }]);
    const { items: placements } = await get(lab, MASTER, 'events', '--field-selector=reason=Scheduled');
    expect(placements.map(({ message }) => message)).toEqual(Array(4).fill(expect.stringMatching(/to h2[34]$/)));
    expect(atFirstWipe).toMatchObject({
      pods: [{ state: 'ready' }],
      attached: { ledger: expect.stringMatching(/^h2[34]$/) },
    });
    await expectCluster(lab, [MASTER], [23, 24]);
    await clearWorkloads(lab);
  });

  it('stay on a listed host that is down while the cluster grows and shrinks', async () => {
    const { lab } = scene;
    await create(
      lab,
      ...csiVolume('db', DRIVER),
      ...csiVolume('jammed', DRIVER),
      statefulSet('db', { prefers: 23, claim: 'db' }),
      statefulSet('jammed', { prefers: 23, claim: 'jammed' }),
      statefulSet('stubborn', { prefers: 23, spec: { tolerations: [{ operator: 'Exists' }] } }),
    );
    await expectPods(lab, { db: ['ready on h23'], jammed: ['ready on h23'], stubborn: ['ready on h23'] });
    expect((await lab.sh(23, 'findmnt --source csi-db')).stdout).toContain('kubernetes.io~csi/db/mount');
    const before = await podsOf(lab);
    await lab.off(23);

    await apply(0, [21, 23, 24]);
    await eventually(() => nodes(lab, MASTER)).toEqual({ h11: true, h21: true, h23: false, h24: true });
    await apply(0, [23, 24], '--delete-local-data');

    expect(await nodes(lab, MASTER)).toEqual({ h11: true, h23: false, h24: true });
    expect(await podsOf(lab)).toMatchObject(before.map(({ uid }) => ({ uid, state: expect.stringMatching(/ready/) })));
    expect(await attachments(lab)).toEqual({ db: 'h23', jammed: 'h23' });
  });

  it('are released by force, except that a stuck finalizer is named and left', async () => {
    const { lab } = scene;
    driver.jam('jammed');
    const output = await apply(3, [24], '--force-remove', 'h23', '--drain-timeout', '5s');
    expect(output).toContain(`the volume jammed, held by the finalizer ${FINALIZER}`);

    await expectPods(lab, { db: ['ready on h24'], stubborn: [expect.stringMatching(/^ready on h(11|24)$/)] });
    expect(await attachments(lab)).toEqual({ db: 'h24', jammed: 'h23' });
    expect((await specOf(23)).taints).toContainEqual(
      expect.objectContaining({ key: 'node.kubernetes.io/out-of-service' }),
    );
  });

  it('run elsewhere once the driver lets go, and only then does the Node go', async () => {
    const { lab, operator } = scene;
    await driver.unjam();
    await apply(0, [24]);
    await expectPods(lab, { jammed: ['ready on h24'] });
    expect(await attachments(lab)).toEqual({ db: 'h24', jammed: 'h24' });
    await expectCluster(lab, [MASTER], [24]);
    await operator.expectSettled();
  });
});
