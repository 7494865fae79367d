import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { initConfig, joinConfig, type KubeadmNode } from '../../src/host/kubeadm/config.js';
import type { KubeadmDocuments } from '../../src/model/desired.js';

const none: KubeadmDocuments = { init: {}, cluster: {}, join: {}, kubelet: {}, kubeProxy: {} };
const token = 'abcdef.0123456789abcdef';
const cluster = { version: 'v1.34.3', endpoint: 'api.example:6443', certSANs: ['a', 'b'] };
const credentials = { token, ca: 'PEM' };

function node(kubeadmVersion: string): KubeadmNode {
  return { name: 'm2', address: '192.0.2.2', apiPort: 7443, criSocket: 'unix:///found.sock', kubeadmVersion };
}

/** Reads the text as kubeadm does. */
function read(text: string) {
  return parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
}

const tuned: KubeadmDocuments = {
  ...none,
  init: { timeouts: { controlPlaneComponentHealthCheck: '9m', etcdAPICall: '3m' } },
  join: { timeouts: { discovery: '7m' }, nodeRegistration: { imagePullSerial: false } },
  cluster: {
    apiServer: {
      certSANs: ['own', 'a'],
      extraArgs: [{ name: 'v', value: '2' }],
      extraEnvs: [{ name: 'A', value: 'b' }],
    },
    proxy: { disabled: true },
    encryptionAlgorithm: 'ECDSA-P256',
  },
};

describe('initConfig', () => {
  it('writes v1beta4 from 1.31', () => {
    const [init, shared, ...components] = read(initConfig(tuned, node('v1.31.0'), cluster));
    expect(init).toEqual({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'InitConfiguration',
      ...tuned.init,
      bootstrapTokens: [{ ttl: '15m', description: 'muster' }],
      localAPIEndpoint: { advertiseAddress: '192.0.2.2', bindPort: 7443 },
      nodeRegistration: {
        name: 'm2',
        criSocket: 'unix:///found.sock',
        kubeletExtraArgs: [
          { name: 'hostname-override', value: 'm2' },
          { name: 'node-ip', value: '192.0.2.2' },
        ],
      },
    });
    expect(shared).toMatchObject({
      kubernetesVersion: 'v1.34.3',
      controlPlaneEndpoint: 'api.example:6443',
      apiServer: { certSANs: ['own', 'a', 'b'], extraArgs: [{ name: 'v', value: '2' }] },
    });
    expect(components.map(({ kind }) => kind)).toEqual(['KubeletConfiguration', 'KubeProxyConfiguration']);
  });

  it('converts to v1beta3 through 1.30', () => {
    const text = initConfig(tuned, node('v1.30.3'), cluster);
    const [init, shared] = read(text);
    expect(init).toMatchObject({ apiVersion: 'kubeadm.k8s.io/v1beta3', skipPhases: ['addon/kube-proxy'] });
    expect(init.nodeRegistration.kubeletExtraArgs).toEqual({ 'hostname-override': 'm2', 'node-ip': '192.0.2.2' });
    expect(shared.apiServer).toEqual({
      certSANs: ['own', 'a', 'b'],
      extraArgs: { v: '2' },
      timeoutForControlPlane: '9m',
    });
    expect(text).not.toMatch(/timeouts|encryptionAlgorithm|proxy:/);
  });

  it.each([
    ['v1.28.9', { EtcdLearnerMode: true }],
    ['v1.29.0', undefined],
  ])('gives %s the feature gates %j', (version, featureGates) => {
    expect(read(initConfig(none, node(version), cluster))[1].featureGates).toEqual(featureGates);
  });

  it.each(['no', 'y', '1.30', '0o17', '1_000', 'a: b\n---\nkind: x'])('keeps %j as text', (name) => {
    expect(read(initConfig(none, { ...node('v1.34.3'), name }, cluster))[0].nodeRegistration.name).toBe(name);
  });

  it("prefers the user's socket and taints, but never their name or node-ip", () => {
    const taints = [{ key: 'own', effect: 'NoSchedule' }];
    const nodeRegistration = {
      name: 'x',
      criSocket: '/own.sock',
      taints,
      kubeletExtraArgs: [{ name: 'node-ip', value: 'x' }],
    };
    const alone: KubeadmNode = { ...node('v1.34.3'), taints: [] };
    expect(read(initConfig({ ...none, init: { nodeRegistration } }, alone, cluster))[0].nodeRegistration).toEqual({
      name: 'm2',
      criSocket: 'unix:///own.sock',
      taints,
      kubeletExtraArgs: [
        { name: 'hostname-override', value: 'm2' },
        { name: 'node-ip', value: '192.0.2.2' },
      ],
    });
    expect(read(initConfig(none, alone, cluster))[0].nodeRegistration.taints).toEqual([]);
  });
});

describe('joinConfig', () => {
  const discovery = { file: { kubeConfigPath: '/run/muster-discovery.conf' }, tlsBootstrapToken: token };

  it('joins a worker', () => {
    const [join] = read(joinConfig(tuned, node('v1.34.3'), credentials));
    expect(join).toMatchObject({ discovery, timeouts: { discovery: '7m' } });
    expect(join).not.toHaveProperty('controlPlane');
  });

  it('joins a master when it has the certificate key', () => {
    expect(read(joinConfig(tuned, node('v1.30.3'), { ...credentials, certificateKey: '1234' }))).toEqual([
      {
        apiVersion: 'kubeadm.k8s.io/v1beta3',
        kind: 'JoinConfiguration',
        discovery: { ...discovery, timeout: '7m' },
        controlPlane: { certificateKey: '1234', localAPIEndpoint: { advertiseAddress: '192.0.2.2', bindPort: 7443 } },
        nodeRegistration: {
          name: 'm2',
          criSocket: 'unix:///found.sock',
          kubeletExtraArgs: { 'hostname-override': 'm2', 'node-ip': '192.0.2.2' },
        },
      },
    ]);
  });
});

it("has a kubelet register with its group's taints, beside those of the user's document", () => {
  const theirs = { key: 'theirs', effect: 'NoExecute' };
  const documents = { ...none, join: { nodeRegistration: { taints: [theirs] } } };
  const groupTaints = [{ key: 'gpu', value: 'true', effect: 'NoSchedule' }];
  const [{ nodeRegistration }] = read(joinConfig(documents, { ...node('v1.34.3'), groupTaints }, credentials));
  expect(nodeRegistration.kubeletExtraArgs).toContainEqual({
    name: 'register-with-taints',
    value: 'theirs:NoExecute,gpu=true:NoSchedule',
  });
});
