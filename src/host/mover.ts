import type { Document } from '../model/desired.js';
import { ENDPOINT_NAME } from '../model/kubeadm.js';
import type { Detour } from '../model/move.js';
import type { HostRecord } from '../model/record.js';
import type { Part } from '../model/rollout.js';
import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import { listIn, sectionOf } from './kubeadm/fields.js';
import { type KubeadmInput, phaseConfig } from './kubeadm/input.js';

export const MOVE_MS = 600_000;
const SCRIPTS = ['control-plane', 'rollback', 'undo', 'reissue', 'move'];
const DRAFTS = '/run/muster-certificates';

/** Gives a joined host's files its new node address. None of this needs the API. */
export class Mover {
  constructor(private readonly runner: Runner) {}

  copyEtcdData({ etcdDataDir }: HostRecord, log: Log): Promise<void> {
    return this.job("Copying etcd's data", 'copy_etcd_data', { etcd_dir: etcdDataDir }, log);
  }

  /** etcd's peer certificate keeps the former addresses until `finish`, because the other members still dial those. */
  move(input: KubeadmInput, log: Log): Promise<void> {
    const { host, cluster } = input;
    const { movedFrom = [] } = host;
    const isMaster = host.role === 'master';
    const certificates = isMaster ? ['apiserver', ...(cluster.externalEtcd ? [] : ['etcd-server', 'etcd-peer'])] : [];
    const values = {
      address: host.nodeAddress,
      former: movedFrom,
      node: host.name,
      own_name: isMaster && cluster.endpoint === undefined ? (cluster.endpointName ?? ENDPOINT_NAME) : '',
      ...reissueValues(withPeerAddresses(input, movedFrom), certificates),
    };
    return this.job('Moving', 'move_host', values, log);
  }

  openDetours({ nodeAddress }: HostRecord, detours: readonly Detour[], log: Log): Promise<void> {
    const values = { address: nodeAddress, from: detours.map(({ from }) => from), to: detours.map(({ to }) => to) };
    return this.job('Leading etcd to the other masters', 'open_detours && wake etcd', values, log);
  }

  /** Restarts those of these parts that the kubelet is slow to start again. */
  wake(parts: readonly Part[], log: Log): Promise<void> {
    return this.job('Starting the control plane', 'wake "${sleepers[@]}"', { sleepers: parts }, log);
  }

  /** For a master with an etcd member. Takes away the detours, the copy of the data and the former addresses. */
  finish(input: KubeadmInput, log: Log): Promise<void> {
    const values = { etcd_dir: input.host.etcdDataDir, ...reissueValues(input, ['etcd-peer']) };
    return this.job('Finishing the move', 'finish_move', values, log);
  }

  private job(what: string, call: string, values: ScriptVariables, log: Log): Promise<void> {
    return this.runner.job(what, script(SCRIPTS, values, call), MOVE_MS, log);
  }
}

/** What `reissue.sh` needs. `certificates` go by the names of kubeadm's phases. */
export function reissueValues(input: KubeadmInput, certificates: readonly string[]): ScriptVariables {
  return { certificates, drafts: DRAFTS, config: phaseConfig(withClusterFields(input, { certificatesDir: DRAFTS })) };
}

function withPeerAddresses(input: KubeadmInput, addresses: readonly string[]): KubeadmInput {
  if (input.cluster.externalEtcd) return input;
  const etcd = sectionOf(input.documents.cluster, 'etcd');
  const local = sectionOf(etcd, 'local');
  const peerCertSANs = [...listIn(local, 'peerCertSANs'), ...addresses];
  return withClusterFields(input, { etcd: { ...etcd, local: { ...local, peerCertSANs } } });
}

function withClusterFields(input: KubeadmInput, fields: Document): KubeadmInput {
  return { ...input, documents: { ...input.documents, cluster: { ...input.documents.cluster, ...fields } } };
}
