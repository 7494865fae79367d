import { afterAll, beforeAll, expect, it } from 'vitest';
import { installCommand, Release } from '../../../tools/lab/versions.js';
import { expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { stage } from '../support/stage.js';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const WORKERS = [21, 22, 23, 24];

/** A kubelet is installed only once the test has left its verdict on that host. */
const heldInstall = `[ $MUSTER_COMPONENT = kubeadm ] || { touch /run/waiting
  until [ -s /run/verdict ]; do sleep 0.2; done; $(cat /run/verdict) || exit; }; ${installCommand}`;

describeOnLab('an upgrade of two workers at a time', () => {
  let release: Release;
  beforeAll(async () => void (release = await Release.collect(NEW)));
  afterAll(() => release?.discard());
  const scene = stage([11, ...WORKERS], { name: 'two-at-once', kubernetes: OLD });

  const roster = (version: string) => ({
    masters: [11],
    workers: WORKERS,
    settings: { upgrade: { installCommand: heldInstall, maxUnavailable: 2 } },
    documents: documentsWith(scene.lab, { ClusterConfiguration: { kubernetesVersion: `v${version}` } }),
  });
  const decide = (n: number, verdict: boolean) => scene.lab.sh(n, `echo ${verdict} > /run/verdict`);
  const nodesWhere = async (holds: (node) => boolean) =>
    (await get(scene.lab, 11, 'nodes')).items.filter(holds).map(({ metadata }) => metadata.name);
  const cordoned = () => nodesWhere(({ spec }) => spec.unschedulable);
  const upgraded = () => nodesWhere(({ status }) => status.nodeInfo.kubeletVersion === `v${NEW}`);

  it('takes out two and no more, and starts no other once one has failed', async () => {
    const { lab, operator } = scene;
    await Promise.all([
      operator.apply(roster(OLD)),
      release.stage(lab, 11, 'master'),
      ...WORKERS.map((n) => release.stage(lab, n, 'worker')),
    ]);
    for (const n of [11, 23, 24]) await decide(n, true);
    operator.write(roster(NEW));

    const running = operator.muster('apply', '--yes');
    for (const n of [21, 22]) await lab.sh(n, 'until [ -e /run/waiting ]; do sleep 0.2; done', { timeout: 600_000 });
    expect(await cordoned()).toEqual(['h21', 'h22']);
    await decide(21, false);
    await decide(22, true);

    const { exitCode, all } = await running;
    expect(exitCode, all).toBe(1);
    expect(await upgraded()).toEqual(['h11', 'h22']);
    expect(await cordoned()).toEqual(['h21']);
  });

  it('goes on from there with the next apply', async () => {
    const { lab, operator } = scene;
    await decide(21, true);
    await operator.succeed('apply', '--yes');

    expect(await upgraded()).toEqual(['h11', 'h21', 'h22', 'h23', 'h24']);
    expect(await cordoned()).toEqual([]);
    await expectCluster(lab, [11], WORKERS);
    await operator.expectSettled();
  });
});
