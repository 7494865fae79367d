import { expect, it } from 'vitest';
import { eventually, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { configMaps, filesOn, flags, processOf } from './rollouts.js';

const USUAL = { ClusterConfiguration: { apiServer: flags({ profiling: 'false' }) } };
const FATAL = { ClusterConfiguration: { apiServer: flags({ 'event-ttl': 'soon' }) } };

describeOnLab('the way back from a fatal setting', () => {
  const scene = stage([11, 21, 22], { name: 'rollback' });
  const write = (changes = {}) =>
    scene.operator.write({
      masters: [11],
      workers: [21, 22],
      documents: documentsWith(scene.lab, { ...USUAL, ...changes }),
    });
  const killWhileApiIsDown = async () => {
    write(FATAL);
    const isDown = ({ event, text }) => event === 'progress' && text.startsWith('waiting: kube');
    const killed = await scene.operator.until(['apply', '--yes'], isDown, (running) => running.kill('SIGKILL'));
    expect(killed.matched, killed.all).toBe(true);
    await scene.lab.sh(11, 'grep -q event-ttl=soon /etc/kubernetes/manifests/kube-apiserver.yaml');
  };

  it('is not needed for a file that was cut off after the master, and so has lost a flag', async () => {
    const { lab, operator } = scene;
    write();
    await operator.succeed('apply', '--yes');
    const snapshot = () =>
      Promise.all([filesOn(lab, [11, 21, 22]), configMaps(lab, 11), processOf(lab, 11, 'kube-apiserver')]);
    const before = await snapshot();
    expect(before[2]).toContain('--profiling=false');

    operator.write({ masters: [11] });
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('2 of the 3 hosts');
    expect(await snapshot()).toEqual(before);
  });

  it('is taken by the only master itself, after muster was killed', async () => {
    const { lab } = scene;
    const [files, maps] = [await filesOn(lab, [11]), await configMaps(lab, 11)];

    await killWhileApiIsDown();
    await eventually(() => filesOn(lab, [11]), 150).toEqual(files);
    await eventually(() => configMaps(lab, 11)).toEqual(maps);
  });

  it('is to apply the old file, when the API is down and the host has no copy', async () => {
    const { lab, operator } = scene;
    await killWhileApiIsDown();
    await lab.sh(11, 'systemctl stop muster-rollback.timer && rm -r /var/lib/muster/rollback');

    write();
    expect(await operator.succeed('apply', '--yes')).toContain('event-ttl: soon → (not set)');
    expect(await processOf(lab, 11, 'kube-apiserver')).toMatch(/^(?!.*event-ttl)\d+ /);
    await expectLiveCluster(lab, [11], [21, 22]);
    await operator.expectSettled();
  });

  it("restores kube-proxy's ConfigMap, and leaves the other hosts' pods alone", async () => {
    const { lab, operator } = scene;
    const [maps, other] = [await configMaps(lab, 11), await processOf(lab, 21, 'kube-proxy')];
    write({ KubeProxyConfiguration: { mode: 'no-such-mode' } });

    expect(await operator.expectExit(1, 'apply', '--yes')).toMatch(/Its log says:.*no-such-mode/s);
    expect(await configMaps(lab, 11)).toEqual(maps);
    expect(await processOf(lab, 11, 'kube-proxy')).not.toBe('');
    expect(await processOf(lab, 21, 'kube-proxy')).toBe(other);
    write();
    await operator.expectSettled();
  });

  it('takes a change off the hosts that had survived it', async () => {
    const { lab, operator } = scene;
    const capacities = async () => (await get(lab, 11, 'nodes')).items.map(({ status }) => status.capacity.pods);
    await lab.sh(11, 'cp /etc/kubernetes/pki/ca.crt /etc/kubelet-ca.crt');
    await lab.sh(21, 'echo damaged > /etc/kubelet-ca.crt');
    write({ KubeletConfiguration: { maxPods: 77, authentication: { x509: { clientCAFile: '/etc/kubelet-ca.crt' } } } });

    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('/etc/kubelet-ca.crt, which h22 does not have');
    expect(await capacities()).toEqual(['110', '110', '110']);

    await lab.sh(22, 'cp /etc/kubernetes/pki/ca.crt /etc/kubelet-ca.crt');
    expect(await operator.expectExit(1, 'apply', '--yes')).toContain('The change failed on h21');
    await eventually(capacities).toEqual(['77', '110', '110']);
    write();
    await operator.succeed('apply', '--yes');
    await eventually(capacities).toEqual(['110', '110', '110']);
    await operator.expectSettled();
  });
});
