import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { attachments, expectPods, podsOf, roster, whereabouts } from './cluster.js';
import { DRIVER, OTHER_DRIVER, TestDriver } from './csi/driver.js';
import { create, csiVolume, deployment, MASTER, statefulSet } from './manifests.js';
import { failedHosts } from './watching.js';

const tolerations = [
  { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 0 },
];
const hasty = (claim?: string, spec = {}) => ({ prefers: 21, claim, spec: { tolerations, ...spec } });

const VOLUMES = {
  'set-rolling': DRIVER,
  'set-on-delete': OTHER_DRIVER,
  'deploy-rolling': DRIVER,
  'deploy-recreate': OTHER_DRIVER,
  'in-grace': DRIVER,
  lingering: DRIVER,
  tolerant: DRIVER,
};
const WORKLOADS = [
  statefulSet('set-rolling', hasty('set-rolling')),
  statefulSet('set-on-delete', hasty('set-on-delete'), { updateStrategy: { type: 'OnDelete' } }),
  statefulSet('set-plain', hasty()),
  deployment('deploy-rolling', hasty('deploy-rolling')),
  deployment('deploy-recreate', hasty('deploy-recreate'), { strategy: { type: 'Recreate' } }),
  deployment('deploy-plain', hasty()),
  statefulSet('in-grace', hasty('in-grace', { terminationGracePeriodSeconds: 3600 })),
  statefulSet('lingering', hasty('lingering', { terminationGracePeriodSeconds: 3600 })),
  statefulSet('tolerant', { prefers: 21, claim: 'tolerant' }),
];
const APPS = WORKLOADS.map(({ metadata }) => metadata.name);
const each = (apps: string[], pods: unknown) => Object.fromEntries(apps.map((app) => [app, pods]));

describeOnLab('nodeDownPodDeletionPolicy', () => {
  const scene = stage([MASTER, 21, 22], { name: 'policy' });
  let driver: TestDriver;
  const released: string[] = [];
  const setFinalizers = (finalizers: string[]) =>
    scene.lab.kubectl(
      MASTER,
      'patch',
      'pod',
      'lingering-0',
      '--type=merge',
      '-p',
      JSON.stringify({ metadata: { finalizers } }),
    );

  /** Under these settings, one round releases exactly these apps, which then run on the other worker. */
  async function expectRelease(apps: string[], nodeDownPodDeletionPolicy: string, nodeDownVolumeDrivers: string[]) {
    const { lab, operator } = scene;
    const settings = { nodeDownPodDeletionPolicy, nodeDownVolumeDrivers };
    await operator.apply(roster(lab, [21, 22], { settings }), '--connect-timeout', '1s');
    await operator.succeed('watch', '--once', '--connect-timeout', '1s');
    released.push(...apps);

    const kept = (names: string[]) => names.filter((name) => !released.includes(name)).sort();
    const stranded = (await podsOf(lab)).filter(({ node }) => node === 'h21');
    expect(stranded.map(({ app }) => app).sort()).toEqual(kept(APPS));
    const held = Object.entries(await attachments(lab)).filter(([, nodes]) => nodes.includes('h21'));
    expect(held.map(([volume]) => volume).sort()).toEqual(kept(Object.keys(VOLUMES)));
  }

  beforeAll(async () => {
    const { lab, operator } = scene;
    await operator.apply(roster(lab, [21, 22]));
    driver = new TestDriver(lab, MASTER);
    await driver.start([21, 22]);
    await create(lab, ...Object.entries(VOLUMES).flatMap(([name, by]) => csiVolume(name, by)), ...WORKLOADS);
    await expectPods(lab, each(APPS, ['ready on h21']));
    await setFinalizers(['example.com/linger']);
    await lab.off(21);
    const evicted = APPS.filter((app) => app !== 'tolerant');
    await expectPods(lab, each(evicted, expect.arrayContaining(['terminating on h21'])));
  });
  afterAll(() => driver?.stop());

  it('do-nothing leaves every pod and volume', () => expectRelease([], 'do-nothing', []));

  it("delete-statefulset-pod releases a StatefulSet's pod with a volume of the named driver", () =>
    expectRelease(['set-rolling'], 'delete-statefulset-pod', [DRIVER]));

  it("delete-deployment-pod releases a Deployment's pod with a volume of the named driver", () =>
    expectRelease(['deploy-recreate'], 'delete-deployment-pod', [OTHER_DRIVER]));

  it('delete-both releases both kinds, with any driver if none is named', () =>
    expectRelease(['set-on-delete', 'deploy-rolling'], 'delete-both-statefulset-and-deployment-pod', []));

  it('lets the released pods run elsewhere with their volumes, under every update strategy', async () => {
    await expectPods(scene.lab, each(released, ['ready on h22']));
    expect(await attachments(scene.lab)).toMatchObject(each(released, 'h22'));
  });

  it('frees a volume that Kubernetes was attaching again while its pod lingered', async () => {
    const { lab, operator } = scene;
    const attachment = async () =>
      (await get(lab, MASTER, 'volumeattachments')).items.find(
        ({ spec }) => spec.source.persistentVolumeName === 'lingering',
      );
    const first = await attachment();
    driver.slow('lingering');
    await lab.kubectl(MASTER, 'delete', 'pod', 'lingering-0', '--grace-period=1', '--wait=false');

    const round = operator.succeed('watch', '--once', '--connect-timeout', '1s');
    await eventually(async () => ((await attachment()) ?? first).metadata.uid).not.toBe(first.metadata.uid);
    await setFinalizers([]);
    await round;
    released.push('lingering');

    // Had the attachment vanished halfway, Kubernetes would wait two minutes for it.
    await eventually(() => whereabouts(lab), 75).toMatchObject({ lingering: ['ready on h22'] });
  });

  it('makes no failure record, since failover is off by default', async () => {
    expect(await failedHosts(scene.operator)).toEqual([]);
  });

  it('leaves nothing to repair on a node that returns', async () => {
    const { lab, operator } = scene;
    await lab.on(21);
    await expectCluster(lab, [MASTER], [21, 22]);
    await driver.startPlugins(21);
    await expectPods(lab, each(APPS, [expect.stringMatching(/^ready/)]));
    const mounted = async () => (await lab.sh(21, 'findmnt -no source')).stdout;
    await eventually(mounted).toContain('csi-tolerant');
    expect(await attachments(lab)).toMatchObject(each(released, 'h22'));
    await operator.expectSettled();
  });
});
