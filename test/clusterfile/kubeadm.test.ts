import { expect, it } from 'vitest';
import { clusterOf, MASTER, warningsOf, withDocument, withGroups } from './samples.js';

it('has few defaults of its own', () => {
  const { name, images, hosts, settings, command, env, commandEnv, configs, userKubeadm, ...rest } = clusterOf(
    withGroups(MASTER),
  );
  expect(rest).toStrictEqual({
    apiPort: 6443,
    externalEtcd: false,
    kubeadm: {
      init: {},
      join: {},
      cluster: { networking: { podSubnet: '100.64.0.0/10', serviceSubnet: '10.96.0.0/22' } },
      kubelet: { cgroupDriver: 'systemd' },
      kubeProxy: {},
    },
  });
});

it("reads the Go field names that sealos generates, and keeps the user's own keys", () => {
  const text = withDocument(
    'ClusterConfiguration',
    'apiVersion: kubeadm.k8s.io/v1beta3',
    'APIServer: {CertSANs: [a, a], ExtraArgs: {v: 2, Mixed-Case: ""}, TimeoutForControlPlane: 9m0s}',
    'CIImageRepository: ""',
    'DNS: {ImageTag: "", Type: ""}',
    'Etcd: {External: null, Local: {DataDir: "", ImageTag: 3.10}}',
    'FeatureGates: {RootlessControlPlane: true}',
    'KubernetesVersion: 1.30.3',
    'Networking: {PodSubnet: 10.244.0.0/16, ServiceSubnet: ""}',
    '---',
    'LocalAPIEndpoint: {AdvertiseAddress: 192.0.2.1, BindPort: 7443}',
    'NodeRegistration: {Name: "", Taints: []}',
    'kind: InitConfiguration',
  );
  const { kubeadm, apiPort, kubernetesVersion } = clusterOf(text);
  expect([apiPort, kubernetesVersion, warningsOf(text)]).toEqual([7443, 'v1.30.3', []]);
  expect(kubeadm.init).toStrictEqual({
    nodeRegistration: { taints: [] },
    timeouts: { controlPlaneComponentHealthCheck: '9m0s' },
  });
  expect(kubeadm.cluster).toStrictEqual({
    apiServer: {
      certSANs: ['a'],
      extraArgs: [
        { name: 'v', value: '2' },
        { name: 'Mixed-Case', value: '' },
      ],
    },
    etcd: { local: { imageTag: '3.10' } },
    featureGates: { RootlessControlPlane: true },
    networking: { podSubnet: '10.244.0.0/16', serviceSubnet: '10.96.0.0/22' },
  });
});

it("keeps the kubelet's zeros and meaningful blanks, and passes on what it does not know", () => {
  const text = withDocument(
    'KubeletConfiguration',
    'cgroupDriver: cgroupfs',
    'enforceNodeAllocatable: [pods, pods]',
    'readOnlyPort: 0',
    'failSwapOn: false',
    'resolvConf: ""',
    'evictionHard: {}',
    'kubeReserved: {cpu: 1}',
    'fromTheFuture: {size: 3, label: "3"}',
  );
  expect(clusterOf(text).kubeadm.kubelet).toStrictEqual({
    cgroupDriver: 'cgroupfs',
    enforceNodeAllocatable: ['pods'],
    readOnlyPort: 0,
    failSwapOn: false,
    resolvConf: '',
    evictionHard: {},
    kubeReserved: { cpu: '1' },
    fromTheFuture: { size: 3, label: '3' },
  });
  expect(warningsOf(text)).toEqual([expect.stringMatching(/^16:1: Unknown key "fromTheFuture".*passed on/)]);
});

it.each([
  ['api.example.com', 'api.example.com:6443'],
  ['"[2001:db8::1]:443"', '[2001:db8::1]:443'],
  ['apiserver.cluster.local', undefined],
  ['apiserver.cluster.local:6443', undefined],
])('takes the endpoint %s as %s', (written, endpoint) => {
  const cluster = clusterOf(withDocument('ClusterConfiguration', `controlPlaneEndpoint: ${written}`));
  expect(cluster.controlPlaneEndpoint).toBe(endpoint);
});

it('lets external etcd displace the local one', () => {
  const external = { endpoints: ['https://192.0.2.9:2379'] };
  const etcd = JSON.stringify({ local: { dataDir: '/etcd' }, external });
  const cluster = clusterOf(withDocument('ClusterConfiguration', `etcd: ${etcd}`));
  expect([cluster.externalEtcd, cluster.kubeadm.cluster.etcd]).toEqual([true, { external }]);
});

it.each([
  ['InitConfiguration', 'localAPIEndpoint: {advertiseAddress: 192.0.2.99}'],
  ['InitConfiguration', 'bootstrapTokens: [{token: abcdef.0123456789abcdef}]'],
  ['InitConfiguration', 'nodeRegistration: {name: fixed}'],
  ['InitConfiguration', 'dryRun: true'],
  ['JoinConfiguration', 'discovery: {bootstrapToken: {token: abcdef.0123456789abcdef}}'],
  ['JoinConfiguration', 'controlPlane: {certificateKey: abcdef}'],
  ['ClusterConfiguration', 'certificatesDir: /pki'],
  ['ClusterConfiguration', 'controlPlaneEndpoint: apiserver.cluster.local:7443'],
  ['ClusterConfiguration', 'netwroking: {dnsDomain: a}'],
])('ignores, with a warning, %s %s', (kind, line) => {
  const text = withDocument(kind, line);
  expect(warningsOf(text)).toEqual([expect.stringMatching(/^9:\d+: (?!.*abcdef).* is ignored/)]);
  expect(clusterOf(text)).toEqual(clusterOf(withGroups(MASTER)));
});

it('takes a key that was added below the blank one that sealos generates, and says so', () => {
  const subnets = '100.64.0.0/10,fd00:100::/56';
  const text = withDocument('KubeProxyConfiguration', 'clusterCIDR: ""', 'mode: ipvs', `clusterCIDR: "${subnets}"`);
  expect(clusterOf(text).kubeadm.kubeProxy).toEqual({ clusterCIDR: subnets, mode: 'ipvs' });
  expect(warningsOf(text).join()).toMatch(/Duplicate key "clusterCIDR": the blank one on line \d+ is ignored/);
});
