import type { DesiredCluster, DesiredHost } from '../../model/desired.js';
import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import { minorOf, OLDEST_MINOR } from '../../model/version.js';
import { formatEndpoint, parseSubnet } from '../../util/address.js';
import type { Diagnostics } from '../diagnostics/report.js';
import type { Documents, SingleKind } from '../read/documents.js';
import { readShape } from '../yaml/read-shape.js';
import type { Shape } from '../yaml/shape.js';
import { child, type Tree } from '../yaml/tree.js';
import { kubeletShape, kubeProxyShape } from './component-shapes.js';
import {
  type ClusterConfigurationFields,
  clusterConfigurationShape,
  type InitFields,
  initShape,
  type JoinFields,
  joinShape,
} from './kubeadm-shapes.js';
import { bodyOf, overDefaults } from './merge.js';
import { hasExternalEtcd, Normaliser, toArgs } from './normalise.js';

const DEFAULT_API_PORT = 6443;

type KubeadmChoices = Pick<
  DesiredCluster,
  'controlPlaneEndpoint' | 'kubernetesVersion' | 'apiPort' | 'externalEtcd' | 'kubeadm' | 'userKubeadm'
>;

export function readKubeadm(documents: Documents, hosts: readonly DesiredHost[], report: Diagnostics): KubeadmChoices {
  const read = <T>(kind: SingleKind, shape: Shape<T>): T | undefined =>
    documents[kind] && readShape(shape, documents[kind], kind, report);
  const init = read('InitConfiguration', initShape) ?? {};
  const join = read('JoinConfiguration', joinShape) ?? {};
  const cluster = read('ClusterConfiguration', clusterConfigurationShape) ?? {};

  checkPodSubnet(cluster, documents.ClusterConfiguration, report);

  const masters = new Set(hosts.filter(({ role }) => role === 'master').map(({ address }) => address));
  const normalise = new Normaliser(masters, report);
  const apiPort = chooseApiPort(init, join, report);
  const controlPlaneEndpoint = chooseEndpoint(cluster, apiPort, report);
  const kubernetesVersion = chooseVersion(cluster, report);
  const userKubeadm = {
    init: bodyOf(normalise.init(init, cluster)),
    join: bodyOf(normalise.join(join, cluster)),
    cluster: bodyOf(normalise.cluster(cluster)),
    kubelet: bodyOf(read('KubeletConfiguration', kubeletShape)),
    kubeProxy: bodyOf(read('KubeProxyConfiguration', kubeProxyShape)),
  };
  return {
    ...(controlPlaneEndpoint && { controlPlaneEndpoint }),
    ...(kubernetesVersion && { kubernetesVersion }),
    apiPort,
    externalEtcd: hasExternalEtcd(cluster),
    kubeadm: overDefaults(userKubeadm),
    userKubeadm,
  };
}

/** Each Node gets a /24 of the pod subnet, unless an argument of the controller manager says otherwise. */
function checkPodSubnet(cluster: ClusterConfigurationFields, document: Tree | undefined, report: Diagnostics): void {
  const place = child(child(document, 'networking'), 'podSubnet');
  const ipv4 = cluster.networking?.podSubnet?.split(',').find((cidr) => !cidr.includes(':'));
  const prefix = parseSubnet(ipv4 ?? '')?.prefix ?? 0;
  const argNames = toArgs(cluster.controllerManager?.extraArgs).map(({ name }) => name);
  if (place && prefix > 24 && !argNames.some((name) => name?.startsWith('node-cidr-mask-size'))) {
    report.warn(place, 'kubeadm will refuse this podSubnet: it is smaller than the /24 that each Node gets.');
  }
}

function chooseApiPort(init: InitFields, join: JoinFields, report: Diagnostics): number {
  const joinPort = join.controlPlane?.localAPIEndpoint?.bindPort;
  // Go writes 0 for a port that was not set.
  const port = init.localAPIEndpoint?.bindPort?.value || joinPort?.value || DEFAULT_API_PORT;
  if (joinPort?.value && joinPort.value !== port) {
    report.warn(joinPort, `This bindPort is ignored: every master listens on ${port}, as the first does.`);
  }
  return port;
}

function chooseEndpoint(
  { controlPlaneEndpoint }: ClusterConfigurationFields,
  apiPort: number,
  report: Diagnostics,
): string | undefined {
  if (controlPlaneEndpoint === undefined) return undefined;
  const { address, port = apiPort } = controlPlaneEndpoint.value;
  if (address !== ENDPOINT_NAME) return formatEndpoint(address, port);
  if (port !== apiPort) {
    report.warn(controlPlaneEndpoint, `This port is ignored: localAPIEndpoint.bindPort sets it, and is ${apiPort}.`);
  }
  return undefined;
}

function chooseVersion({ kubernetesVersion }: ClusterConfigurationFields, report: Diagnostics): string | undefined {
  if (kubernetesVersion && minorOf(kubernetesVersion.value) < OLDEST_MINOR) {
    report.warn(kubernetesVersion, `muster supports Kubernetes 1.${OLDEST_MINOR} and later.`);
  }
  return kubernetesVersion?.value;
}
