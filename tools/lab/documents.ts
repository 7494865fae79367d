import { stringify } from 'yaml';
import { kindsOf, type LabOptions } from './options.js';
import { etcdImageTag } from './recipe/images.js';

const ipv6Subnets = { podSubnet: 'fd00:100:64::/48', serviceSubnet: 'fd00:10:96::/112' };

const forContainers = [
  { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', cgroupDriver: 'cgroupfs' },
  {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    mode: 'iptables',
    // Zero leaves the size of the machine's connection table alone.
    conntrack: { maxPerCore: 0 },
  },
];

// An emulated master is so slow that it would lose its leases again and again. Two cores can run only one.
const unelected = { extraArgs: [{ name: 'leader-elect', value: 'false' }] };

/** What a cluster in the lab needs beyond kubeadm's defaults. Each document starts with `---`. */
export function kubeadmDocuments(kubernetes: string, options: LabOptions = {}): string {
  const minor = Number(kubernetes.split('.')[1]);
  const apiVersion = `kubeadm.k8s.io/${minor >= 31 ? 'v1beta4' : 'v1beta3'}`;
  // Until 1.31 kubeadm's preflight needs crictl, which the hosts lack.
  const withoutPreflight = minor >= 31 ? [] : ['InitConfiguration', 'JoinConfiguration'];
  const isEmulated = kindsOf(options).every((kind) => kind === 'vm');
  const leaders = isEmulated && { controllerManager: unelected, scheduler: unelected };
  const networking = options.family === 'ipv6' ? ipv6Subnets : undefined;

  return [
    ...withoutPreflight.map((kind) => ({ apiVersion, kind, skipPhases: ['preflight'] })),
    { apiVersion, kind: 'ClusterConfiguration', etcd: { local: { imageTag: etcdImageTag } }, networking, ...leaders },
    ...(isEmulated ? [] : forContainers),
  ]
    .map((document) => `---\n${stringify(document)}`)
    .join('');
}
