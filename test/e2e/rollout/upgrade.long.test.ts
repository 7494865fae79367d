import { afterAll, beforeAll, expect, it } from 'vitest';
import { installCommand, Release } from '../../../tools/lab/versions.js';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { stage } from '../support/stage.js';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const MASTERS = [11, 12, 13];

/** Reads through the worker's balancer, and tries again as Kubernetes' own clients do. */
const READER = `
  credentials=/var/lib/kubelet/pki/kubelet-client-current.pem
  while sleep 1; do
    curl --silent --fail --max-time 10 --retry 10 --retry-delay 1 --retry-all-errors --output /dev/null \\
      --cacert /etc/kubernetes/pki/ca.crt --cert $credentials --write-out '%{http_code} %{num_retries}\\n' \\
      https://apiserver.cluster.local:6443/api/v1/nodes/h21
  done > /run/reads`;

describeOnLab('a rolling upgrade', () => {
  let release: Release;
  beforeAll(async () => void (release = await Release.collect(NEW)));
  afterAll(() => release?.discard());
  const scene = stage([...MASTERS, 21, 22], { name: 'upgrade', kubernetes: OLD });

  const roster = (version: string, workers = [21]) => ({
    masters: MASTERS,
    workers,
    settings: { upgrade: { installCommand } },
    documents: documentsWith(scene.lab, {
      ClusterConfiguration: {
        kubernetesVersion: `v${version}`,
        apiServer: { extraArgs: [{ name: 'event-ttl', value: '2h' }] },
      },
    }),
  });
  const planFor = (version: string, workers?: number[]) => {
    scene.operator.write(roster(version, workers));
    return scene.operator.json('plan');
  };
  const ofNodes = async (read: (node) => unknown) => (await get(scene.lab, 11, 'nodes')).items.map(read);
  const kubelets = () => ofNodes(({ status }) => status.nodeInfo.kubeletVersion);
  const serverOn = async (n: number) =>
    JSON.parse(await scene.lab.kubectl(n, 'get', '--raw', '/version')).gitVersion as string;

  it('refuses a downgrade, and two minor versions at once', async () => {
    const { lab, operator } = scene;
    await Promise.all([
      operator.apply(roster(OLD)),
      ...MASTERS.map((n) => release.stage(lab, n, 'master')),
      ...[21, 22].map((n) => release.stage(lab, n, 'worker')),
    ]);
    await expectCluster(lab, MASTERS, [21]);

    expect(await planFor('1.33.1')).toMatchObject({ steps: [], blocked: [{ code: 'downgrade' }] });
    expect(await planFor('1.35.0')).toMatchObject({ steps: [], blocked: [{ code: 'skipped-minor' }] });
  });

  it('finishes after a kill halfway, with the API answering all along', async () => {
    const { lab, operator } = scene;
    await lab.kubectl(11, 'cordon', 'h12');
    await lab.sh(21, 'cat > /run/reader && systemd-run --unit reader bash /run/reader', { input: READER });
    operator.write(roster(NEW));

    const isHalfway = ({ event, kind, name }) =>
      event === 'progress' && kind === 'upgrade-control-plane' && name === 'h12';
    const killed = await operator.until(['apply', '--yes'], isHalfway, async (running) => {
      await lab.sh(
        12,
        `timeout 300 sh -c 'until grep -q ${NEW} /etc/kubernetes/manifests/kube-apiserver.yaml; do sleep 0.5; done'`,
      );
      running.kill('SIGKILL');
    });
    expect(killed.matched, killed.all).toBe(true);
    await eventually(() => Promise.all([11, 13].map(serverOn))).toEqual([`v${NEW}`, `v${OLD}`]);
    await operator.succeed('apply', '--yes');

    await eventually(() => Promise.all(MASTERS.map(serverOn))).toEqual(Array(3).fill(`v${NEW}`));
    expect(await kubelets()).toEqual(Array(4).fill(`v${NEW}`));
    const proxy = await get(lab, 11, '-n', 'kube-system', 'daemonset', 'kube-proxy');
    expect(proxy.spec.template.spec.containers[0].image).toContain(NEW);
    await expectCluster(lab, MASTERS, [21]);
    await operator.expectSettled();

    const reads = (await lab.sh(21, 'systemctl stop reader && cat /run/reads')).stdout.split('\n');
    expect(new Set(reads.map((read) => read.split(' ')[0]))).toEqual(new Set(['200']));
  });

  it("keeps the user's cordon and flags", async () => {
    expect(await ofNodes(({ spec }) => spec.unschedulable ?? false)).toEqual([false, true, false, false]);
    for (const n of MASTERS)
      expect((await scene.lab.sh(n, 'pgrep -ax kube-apiserver')).stdout).toContain('--event-ttl=2h');
  });

  it('joins a host only when it has the new version', async () => {
    const { lab, operator } = scene;
    expect(await planFor(NEW, [21, 22])).toMatchObject({
      steps: [],
      blocked: [{ host: lab.address(22), message: expect.stringContaining(OLD) }],
    });

    await lab.sh(22, `MUSTER_VERSION=v${NEW}; for MUSTER_COMPONENT in kubeadm kubelet; do ${installCommand}; done`);
    await operator.succeed('apply', '--yes');
    await expectCluster(lab, MASTERS, [21, 22]);
    expect(await kubelets()).toEqual(Array(5).fill(`v${NEW}`));
  });

  it('upgrades nothing while a master is dead', async () => {
    await scene.lab.off(13);
    expect(await planFor('1.34.4', [21, 22])).toMatchObject({
      steps: [],
      blocked: [{ host: scene.lab.address(13), code: 'not-fit-for-rollout' }],
    });
  });
});
