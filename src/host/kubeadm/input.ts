import type { Balancer } from '../../model/api-endpoint.js';
import type { KubeadmDocuments } from '../../model/desired.js';
import { ENDPOINT_NAME, kubeletDir } from '../../model/kubeadm.js';
import type { ClusterIdentity, HostRecord } from '../../model/record.js';
import { formatEndpoint } from '../../util/address.js';
import { balancerValues, bootKubeletConfig } from '../balancer/balancer.js';
import type { ScriptVariables } from '../exec/script.js';
import { initConfig, joinConfig, type KubeadmNode } from './config.js';

/** What lets a host in. A master's has the key of the uploaded certificates as well. */
export interface JoinCredentials {
  readonly token: string;
  readonly caCertHash: string;
  readonly certificateKey?: string;
}

/** All that one host needs in order to join the cluster or, without a ticket, to begin it. */
export interface KubeadmInput {
  readonly lineage: string;
  readonly cluster: Omit<ClusterIdentity, 'ca'>;
  readonly documents: KubeadmDocuments;
  readonly host: HostRecord;
  readonly kubeadmVersion: string;
  readonly criSocket: string;
  readonly credentials?: JoinCredentials;
  /** A master's: the node address of a master that serves the API now. */
  readonly via?: string;
  /** A worker's, where the endpoint is ours. */
  readonly balancer?: Balancer;
  /** The only host of a cluster must run its workloads too. */
  readonly alone?: boolean;
}

/** What `join.sh` needs. */
export function joinValues(order: KubeadmInput): ScriptVariables {
  const { host, credentials, documents } = order;
  return {
    verb: credentials ? 'join' : 'init',
    config: credentials
      ? joinConfig(documents, nodeOf(order), { ...credentials, endpoint: endpointOf(order) })
      : initConfig(documents, nodeOf(order), clusterOf(order)),
    lineage: order.lineage,
    master: host.role === 'master',
    ...endpointValues(order),
  };
}

/** For kubeadm's phases on a member. Without a configuration they would ask the API, or the internet. */
export function memberConfig(order: KubeadmInput, certificateKey?: string): string {
  return initConfig(order.documents, nodeOf(order), { ...clusterOf(order), certificateKey });
}

export function endpointValues({ cluster, host, documents, criSocket, via, balancer }: KubeadmInput): ScriptVariables {
  if (cluster.endpoint !== undefined) return {};
  if (!balancer)
    return { endpoint_name: cluster.endpointName, own_address: host.nodeAddress, via_address: via ?? host.nodeAddress };
  return {
    ...balancerValues(balancer, cluster, host.nodeAddress),
    kubelet_dir: kubeletDir(documents),
    boot_config: bootKubeletConfig(documents.kubelet.cgroupDriver, criSocket),
    boot_flags: [`--hostname-override=${host.name}`, `--root-dir=${kubeletDir(documents)}`],
  };
}

function endpointOf({ cluster }: KubeadmInput): string {
  return cluster.endpoint ?? formatEndpoint(cluster.endpointName ?? ENDPOINT_NAME, cluster.apiPort);
}

function clusterOf(order: KubeadmInput): Parameters<typeof initConfig>[2] {
  return { version: order.cluster.version, endpoint: endpointOf(order), certSANs: ['127.0.0.1', 'localhost'] };
}

function nodeOf({ host, cluster, criSocket, kubeadmVersion, alone }: KubeadmInput): KubeadmNode {
  const node = { name: host.name, address: host.nodeAddress, apiPort: cluster.apiPort, criSocket, kubeadmVersion };
  return alone ? { ...node, taints: [] } : node;
}
