import { expect, it } from 'vitest';
import { balancerOf, expectCluster, fences, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { expireCertificates } from './expire.js';

describeOnLab('Kubernetes 1.30, whose kubeadm speaks v1beta3', () => {
  const scene = stage([11, 12, 13, 21], { name: 'oldest', kubernetes: '1.30.3' });

  it('creates three masters and a worker', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11, 12, 13], workers: [21] });

    await expectCluster(lab, [11, 12, 13], [21]);
    const { data } = await get(lab, 11, '-n', 'kube-system', 'configmap', 'kubeadm-config');
    expect(data.ClusterConfiguration).toContain('kubeadm.k8s.io/v1beta3');
  });

  it('force-removes the dead first master', async () => {
    const { lab, operator } = scene;
    await lab.off(11);
    await operator.succeed('node', 'remove', 'h11', '--force', '--yes');

    await expectCluster(lab, [12, 13], [21]);
    expect(await fences(lab, 12)).toEqual(['h11']);
    expect(await balancerOf(lab, 21)).toEqual([12, 13]);
  });

  it('removes a live worker, and leaves no trace on it', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'remove', 'h21', '--yes');

    await expectCluster(lab, [12, 13]);
    expect(await tracesOn(lab, 21)).toEqual([]);
  });

  it('renews masters whose certificates have all expired, though the first has no quorum', async () => {
    const { lab, operator } = scene;
    await expireCertificates(lab, [12, 13]);
    await operator.succeed('certs', 'renew', '--yes');

    await expectLiveCluster(lab, [12, 13], []);
  });

  it('removes a live master, and leaves no trace on it', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'remove', 'h12', '--yes');

    await expectCluster(lab, [13]);
    expect(await tracesOn(lab, 12)).toEqual([]);
  });
});
