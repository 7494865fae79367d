import { stringify } from 'yaml';
import type { Document, KubeadmDocuments } from '../../model/desired.js';
import { formatTaint, mergeTaints } from '../../model/group.js';
import type { Argument } from '../../model/kubeadm.js';
import { minorOf } from '../../model/version.js';
import type { Taint } from '../../model/workload.js';
import { listIn, sectionOf } from './fields.js';
import { clusterToV1beta3, initToV1beta3, joinToV1beta3 } from './v1beta3.js';

export interface KubeadmNode {
  readonly name: string;
  /** The kubelet's node-ip, and the address that a master advertises. */
  readonly address: string;
  readonly apiPort: number;
  /** Used unless the user's document gives one. */
  readonly criSocket: string;
  /** `v1.34.3`. It chooses the version of the documents. */
  readonly kubeadmVersion: string;
  /** Lets a master run workloads, unless the user's document gives taints. */
  readonly taints?: readonly [];
  /** Those that its Node had before a rebuild. They replace any others. */
  readonly keptTaints?: readonly Taint[];
  /** Its group's, beside any others. */
  readonly groupTaints?: readonly Taint[];
}

export interface NewCluster {
  readonly version: string;
  /** `host:port` */
  readonly endpoint: string;
  /** Added to the user's own. */
  readonly certSANs: readonly string[];
  readonly certificateKey?: string;
}

/** What a host needs to authenticate its join. */
export interface JoinCredentials {
  readonly token: string;
  /** The cluster's CA, in PEM. */
  readonly ca: string;
  /** The key of the uploaded certificates. It makes this a control-plane join. */
  readonly certificateKey?: string;
}

/** Where `join.sh` puts the `discoveryConfig`. */
export const DISCOVERY_FILE = '/run/muster-discovery.conf';

const FIRST_MINOR_WITH_V1BETA4 = 31;
const FIRST_MINOR_WITH_LEARNERS_BY_DEFAULT = 29;

/** The file for `kubeadm init --config`. */
export function initConfig(documents: KubeadmDocuments, node: KubeadmNode, cluster: NewCluster): string {
  const init = {
    ...documents.init,
    bootstrapTokens: [{ ttl: '15m', description: 'muster' }],
    certificateKey: cluster.certificateKey,
    localAPIEndpoint: localApiEndpoint(node),
    nodeRegistration: nodeRegistration(documents.init, node),
  };
  const shared = clusterConfiguration(documents.cluster, node, cluster);
  return toYaml([
    kubeadmDocument('InitConfiguration', node, usesV1beta4(node) ? init : initToV1beta3(init, shared)),
    kubeadmDocument('ClusterConfiguration', node, usesV1beta4(node) ? shared : clusterToV1beta3(shared, init)),
    { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', ...documents.kubelet },
    { apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration', ...documents.kubeProxy },
  ]);
}

/** The file for `kubeadm join --config`. */
export function joinConfig(
  documents: KubeadmDocuments,
  node: KubeadmNode,
  { token, certificateKey }: JoinCredentials,
): string {
  const join = {
    ...documents.join,
    discovery: { file: { kubeConfigPath: DISCOVERY_FILE }, tlsBootstrapToken: token },
    controlPlane:
      certificateKey === undefined ? undefined : { localAPIEndpoint: localApiEndpoint(node), certificateKey },
    nodeRegistration: nodeRegistration(documents.join, node),
  };
  return toYaml([kubeadmDocument('JoinConfiguration', node, usesV1beta4(node) ? join : joinToV1beta3(join))]);
}

/** Tells a joining host where the cluster is, and its CA. Discovery by token would have to wait for a signature. */
export function discoveryConfig(endpoint: string, ca: string): string {
  const cluster = { server: `https://${endpoint}`, 'certificate-authority-data': btoa(ca) };
  return toYaml([{ apiVersion: 'v1', kind: 'Config', clusters: [{ name: '', cluster }] }]);
}

function clusterConfiguration(document: Document, node: KubeadmNode, cluster: NewCluster): Document {
  const apiServer = sectionOf(document, 'apiServer');
  return {
    ...document,
    kubernetesVersion: cluster.version,
    controlPlaneEndpoint: cluster.endpoint,
    apiServer: { ...apiServer, certSANs: [...new Set([...listIn(apiServer, 'certSANs'), ...cluster.certSANs])] },
    // Without learners, a second master that fails to join leaves two voters and no quorum.
    ...(minorOf(node.kubeadmVersion) < FIRST_MINOR_WITH_LEARNERS_BY_DEFAULT && {
      featureGates: { ...sectionOf(document, 'featureGates'), EtcdLearnerMode: true },
    }),
  };
}

function nodeRegistration(document: Document, node: KubeadmNode): Document {
  const registration = sectionOf(document, 'nodeRegistration');
  const criSocket = typeof registration.criSocket === 'string' ? registration.criSocket : node.criSocket;
  // Without hostname-override, a hostname that changes at a boot would take the host out of the cluster.
  const own = [
    { name: 'hostname-override', value: node.name },
    { name: 'node-ip', value: node.address },
    ...taintArgument(registration, node),
  ];
  const args = listIn<Document>(registration, 'kubeletExtraArgs').filter(
    (arg) => !own.some(({ name }) => name === arg.name),
  );
  return {
    taints: node.taints,
    ...registration,
    ...(node.keptTaints && { taints: node.keptTaints }),
    name: node.name,
    criSocket: criSocket.startsWith('/') ? `unix://${criSocket}` : criSocket,
    kubeletExtraArgs: [...args, ...own],
  };
}

/** kubeadm taints a master only after it has registered, so the kubelet is told directly. That flag replaces kubeadm's. */
function taintArgument(registration: Document, { groupTaints = [], keptTaints }: KubeadmNode): Argument[] {
  if (groupTaints.length === 0) return [];
  const name = 'register-with-taints';
  const given = listIn<Argument>(registration, 'kubeletExtraArgs').findLast((arg) => arg.name === name);
  const taints = mergeTaints(keptTaints ?? listIn<Taint>(registration, 'taints'), groupTaints).map(formatTaint);
  return [{ name, value: [...new Set([...(given?.value.split(',') ?? []), ...taints])].filter(Boolean).join() }];
}

function localApiEndpoint(node: KubeadmNode): Document {
  return { advertiseAddress: node.address, bindPort: node.apiPort };
}

function kubeadmDocument(kind: string, node: KubeadmNode, body: Document): Document {
  return { apiVersion: `kubeadm.k8s.io/${usesV1beta4(node) ? 'v1beta4' : 'v1beta3'}`, kind, ...body };
}

function usesV1beta4(node: KubeadmNode): boolean {
  return minorOf(node.kubeadmVersion) >= FIRST_MINOR_WITH_V1BETA4;
}

/** kubeadm reads YAML 1.1, where a bare `no` is false and `0o17` or `1_000` may be a number. */
function toYaml(documents: readonly Document[]): string {
  const options = { version: '1.1', compat: 'core', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return documents.map((document) => stringify(document, options)).join('---\n');
}
