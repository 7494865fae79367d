import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { callService, haproxyImage, type Lab } from '../../../tools/lab/lab.js';
import type { Operator } from '../../../tools/lab/operator.js';
import { buildByHand } from '../sealos/bare-kubeadm.js';
import { balancerOf, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { runUnderFire } from '../support/under-fire.js';
import { expectAddresses, expectWorkload, identities, startWorkload } from './witness.js';

const OWN = 'apiserver.cluster.local:6443';

async function importBareCluster({ lab, operator }: { lab: Lab; operator: Operator }, controlPlaneEndpoint?: string) {
  await buildByHand(lab, [11], [21], { controlPlaneEndpoint });
  await startWorkload(lab, 21);
  await operator.succeed('import', '--from', `root@${lab.address(11)}`, '-i', lab.keyPath);
  const settings = { apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxyImage };
  writeFileSync(operator.file, `${operator.read()}---\n${stringify(settings)}`);
  await operator.expectSettled();
}

function setEndpoint(operator: Operator, endpoint?: string) {
  const text = operator.read().replace(/^controlPlaneEndpoint: .*\n/m, '');
  const line = endpoint ? `controlPlaneEndpoint: ${endpoint}\n` : '';
  writeFileSync(operator.file, text.replace('kind: ClusterConfiguration\n', `$&${line}`));
}

async function expectEndpoint(lab: Lab, endpoint: string) {
  const data = async (namespace, name) => (await get(lab, 11, '-n', namespace, 'configmap', name)).data;
  expect((await data('kube-system', 'kubeadm-config')).ClusterConfiguration).toContain(`Endpoint: ${endpoint}\n`);
  const kubeconfigs = [
    (await data('kube-system', 'kube-proxy'))['kubeconfig.conf'],
    (await data('kube-public', 'cluster-info')).kubeconfig,
    (await lab.sh(11, 'grep server: /etc/kubernetes/admin.conf')).stdout,
    (await lab.sh(21, 'grep server: /etc/kubernetes/kubelet.conf')).stdout,
  ];
  for (const text of kubeconfigs) expect(text).toContain(`server: https://${endpoint}`);
}

describeOnLab('an imported cluster with one master as its endpoint', () => {
  const scene = stage([11, 12, 13, 21], { name: 'endpoint' });

  it("gets muster's balancers, after a kill at every step", async () => {
    const { lab, operator } = scene;
    await importBareCluster(scene, `${lab.address(11)}:6443`);
    const before = await identities(lab, 11);

    setEndpoint(operator, undefined);
    const kinds = ['certify', 'check', 'store', 'switch', 'retire', 'finish'];
    expect(await runUnderFire(operator, ['apply', '--yes'], { 'switch-endpoint': 4000 })).toEqual(
      expect.arrayContaining(kinds.map((kind) => expect.stringContaining(`start of ${kind}-endpoint`))),
    );
    await expectEndpoint(lab, OWN);
    expect(await identities(lab, 11)).toEqual(before);
    await operator.expectSettled();
  });

  it('grows to three masters, and loses the first', async () => {
    const { lab, operator } = scene;
    await operator.succeed('add', '--masters', `${lab.address(12)},${lab.address(13)}`, '-i', lab.keyPath, '--yes');
    await expectCluster(lab, [11, 12, 13], [21]);
    await operator.succeed('node', 'remove', 'h11', '--yes');
    expect(await tracesOn(lab, 11)).toEqual([]);
    await lab.off(11);

    await expectLiveCluster(lab, [12, 13], [21]);
    expect(await balancerOf(lab, 21)).toEqual([12, 13]);
    expect((await get(lab, 12, 'configmap', 'witness')).data).toEqual({ said: 'before' });
    await expectWorkload(lab, 12);
    // A new Service works only if kube-proxy still hears from the API.
    expect(await callService(lab, { master: 12, from: 21, to: 13 })).toBe('hello from h13');
  });
});

describeOnLab('a cluster that kubeadm made with no endpoint', () => {
  const scene = stage([11, 21], { name: 'no-endpoint' });
  const answersAs = async (name: string) => {
    const ask = `kubectl --kubeconfig /etc/kubernetes/kubelet.conf --server https://${name}:6443 get --raw /readyz`;
    return (await scene.lab.sh(21, ask, { reject: false, all: true })).all;
  };

  it('follows its only master to a new address', async () => {
    const { lab, operator } = scene;
    await importBareCluster(scene);
    const before = await identities(lab, 11);

    await lab.renumber(11, 111);
    await operator.succeed('node', 'move', 'h11', '--to', lab.address(11), '--yes');
    await expectLiveCluster(lab, [11], [21]);
    await expectAddresses(lab, [11], [21]);
    await expectEndpoint(lab, OWN);
    expect(await identities(lab, 11)).toEqual(before);
    await operator.expectSettled();
  });

  it('keeps its endpoint while one host does not reach the new one', async () => {
    const { lab, operator } = scene;
    await lab.sh(11, `echo ${lab.address(11)} one.lab.test two.lab.test >> /etc/hosts`);
    setEndpoint(operator, 'one.lab.test:6443');
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('h21 does not reach the API at one.lab.test');
    await expectEndpoint(lab, OWN);
  });

  it("gives its balancers up for the operator's own endpoint", async () => {
    const { lab, operator } = scene;
    await lab.sh(21, `echo ${lab.address(11)} one.lab.test two.lab.test >> /etc/hosts`);
    await operator.succeed('apply', '--yes');
    await expectEndpoint(lab, 'one.lab.test:6443');
    expect((await lab.sh(21, 'ls /etc/kubernetes/manifests; grep apiserver /etc/hosts; true')).stdout).toBe('');
    await operator.expectSettled();
  });

  it('serves at both endpoints until the last step', async () => {
    const { lab, operator } = scene;
    setEndpoint(operator, 'two.lab.test:6443');
    const isHalfway = ({ event, kind }) => event === 'step-finished' && kind === 'switch-endpoint';
    await operator.until(['apply', '--yes'], isHalfway, (running) => running.kill('SIGKILL'));
    expect([await answersAs('one.lab.test'), await answersAs('two.lab.test')]).toEqual(['ok', 'ok']);

    await operator.succeed('apply', '--yes');
    await expectEndpoint(lab, 'two.lab.test:6443');
    expect(await answersAs('one.lab.test')).toContain('x509');
    await expectLiveCluster(lab, [11], [21]);
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    expect((await operator.json('status')).problems).toEqual([]);
  });
});
