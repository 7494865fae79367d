import { type Balancer, endpointOf } from '../../model/api-endpoint.js';
import type { KubeadmDocuments } from '../../model/desired.js';
import { etcdDataDir, folderCheck, ignoredChecks, kubeletDir, skippedPhases } from '../../model/kubeadm.js';
import type { ClusterIdentity, HostRecord } from '../../model/record.js';
import type { Taint } from '../../model/workload.js';
import { balancerValues } from '../balancer/balancer.js';
import { bootKubeletConfig, bootKubeletFlags } from '../balancer/boot-kubelet.js';
import type { ScriptVariables } from '../exec/script.js';
import {
  DISCOVERY_FILE,
  discoveryConfig,
  initConfig,
  joinConfig,
  type JoinCredentials,
  type KubeadmNode,
  type NewCluster,
} from './config.js';
import { sectionOf } from './fields.js';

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

/** What kubeadm's documents are made from. The host need not be on record. */
type ConfigInput = Omit<KubeadmInput, 'lineage' | 'host'> & { readonly host: Pick<HostRecord, 'name' | 'nodeAddress'> };

/** A master that must wait for its turn at etcd runs kubeadm's join in two parts. */
export type JoinPart = 'whole' | 'before-etcd' | 'from-etcd';

/** These phases of a master's join change nothing outside its host. */
const LOCAL_PHASES = ['preflight', 'control-plane-prepare'];

/** What `join.sh` needs. */
export function joinValues(input: KubeadmInput, part: JoinPart = 'whole'): ScriptVariables {
  const { host, credentials, documents } = input;
  const skipped = skippedPhases(documents.join);
  // A phase that is run by name ignores skipPhases, so one that the user skips even in part is left to the second part.
  const early = LOCAL_PHASES.filter((phase) => !skipped.some((each) => each.startsWith(phase)));
  const join = part === 'from-etcd' ? { ...documents.join, skipPhases: [...skipped, ...early] } : documents.join;
  return {
    verb: credentials ? 'join' : 'init',
    part,
    early_phases: early,
    config: credentials
      ? joinConfig({ ...documents, join }, nodeOf(input), credentials)
      : initConfig(documents, nodeOf(input), clusterOf(input)),
    discovery_file: DISCOVERY_FILE,
    discovery: credentials && discoveryConfig(endpointOf(input.cluster), credentials.ca),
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
export function phaseConfig(input: ConfigInput, certificateKey?: string): string {
  return initConfig(input.documents, nodeOf(input), { ...clusterOf(input), certificateKey });
}

/** Has kubeadm init's preflight phase pull the images that a master's join would, by the join's own settings. */
export function prePullConfig(input: ConfigInput): string {
  const { documents } = input;
  const nodeRegistration = { ...sectionOf(documents.join, 'nodeRegistration'), ignorePreflightErrors: undefined };
  return phaseConfig({ ...input, documents: { ...documents, init: { nodeRegistration } } });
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

function clusterOf(input: ConfigInput): NewCluster {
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
}: ConfigInput): KubeadmNode {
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
