import { type Balancer, endpointOf } from '../../model/api-endpoint.js';
import type { KubeadmDocuments } from '../../model/desired.js';
import { etcdDataDir, folderCheck, ignoredChecks, kubeletDir } from '../../model/kubeadm.js';
import type { ClusterIdentity, HostRecord } from '../../model/record.js';
import type { Taint } from '../../model/workload.js';
import { balancerValues } from '../balancer/balancer.js';
import { bootKubeletConfig, bootKubeletFlags } from '../balancer/boot-kubelet.js';
import type { ScriptVariables } from '../exec/script.js';
import { initConfig, joinConfig, type JoinCredentials, type KubeadmNode, type NewCluster } from './config.js';

/** Everything that kubeadm needs on one host. Without credentials, the host creates the cluster. */
export interface KubeadmInput {
  readonly lineage: string;
  readonly cluster: Omit<ClusterIdentity, 'ca'>;
  readonly documents: KubeadmDocuments;
  readonly host: HostRecord;
  readonly kubeadmVersion: string;
  readonly criSocket: string;
  readonly credentials?: JoinCredentials;
  /** For a master: the node address of another master that serves the API now. */
  readonly via?: string;
  /** For a worker, unless the cluster has an external endpoint. */
  readonly balancer?: Balancer;
  /** The only host of a cluster must run its workloads too. */
  readonly alone?: boolean;
  readonly keptTaints?: readonly Taint[];
  readonly groupTaints?: readonly Taint[];
}

/** What `join.sh` needs. */
export function joinValues(input: KubeadmInput): ScriptVariables {
  const { host, credentials, documents } = input;
  return {
    verb: credentials ? 'join' : 'init',
    config: credentials
      ? joinConfig(documents, nodeOf(input), { ...credentials, endpoint: endpointOf(input.cluster) })
      : initConfig(documents, nodeOf(input), clusterOf(input)),
    ...markValues(input),
    master: host.role === 'master',
    etcd_dir: etcdDataDir(documents),
    etcd_check: folderCheck(etcdDataDir(documents)),
    ignores_all: ignoredChecks(credentials ? documents.join : documents.init).includes('all'),
    ...endpointValues(input),
  };
}

/** What shows afterwards that the host is in this cluster. */
export function markValues({ lineage, cluster }: KubeadmInput): ScriptVariables {
  return { lineage, ca_history: cluster.caHistory?.join(' ') };
}

/** The configuration for kubeadm's phases on a joined host. Without one they would ask the API or the internet. */
export function phaseConfig(input: KubeadmInput, certificateKey?: string): string {
  return initConfig(input.documents, nodeOf(input), { ...clusterOf(input), certificateKey });
}

export function endpointValues({ cluster, host, documents, criSocket, via, balancer }: KubeadmInput): ScriptVariables {
  if (cluster.endpoint !== undefined) return {};
  if (!balancer)
    return { endpoint_name: cluster.endpointName, own_address: host.nodeAddress, via_address: via ?? host.nodeAddress };
  return {
    ...balancerValues(balancer, cluster, host.nodeAddress),
    kubelet_dir: kubeletDir(documents),
    boot_config: bootKubeletConfig(documents, criSocket),
    boot_flags: bootKubeletFlags(documents, host.name),
  };
}

function clusterOf(input: KubeadmInput): NewCluster {
  return { version: input.cluster.version, endpoint: endpointOf(input.cluster), certSANs: ['127.0.0.1', 'localhost'] };
}

function nodeOf({
  host,
  cluster,
  criSocket,
  kubeadmVersion,
  alone,
  keptTaints,
  groupTaints,
}: KubeadmInput): KubeadmNode {
  const node = {
    name: host.name,
    address: host.nodeAddress,
    apiPort: cluster.apiPort,
    criSocket,
    kubeadmVersion,
    keptTaints,
    groupTaints,
  };
  return alone ? { ...node, taints: [] } : node;
}
