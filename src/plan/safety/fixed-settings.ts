import { advice, muster } from '../../model/advice.js';
import type { DesiredCluster } from '../../model/desired.js';
import type { ClusterRecord } from '../../model/record.js';
import type { SettingChange } from '../../model/rollout.js';
import type { Blocked } from '../../model/step.js';
import { parseEndpoint } from '../../util/address.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { describeChange, isSameDocument, listChanges, sharedDocuments } from '../rollout/config-diff.js';
import { listGroupChanges } from '../rollout/group.js';

const DEFAULT_API_PORT = 6443;
const ROLLED_OUT = ['apiServer', 'controllerManager', 'scheduler', 'certificateValidityPeriod'];

const ETCD_IDENTITY =
  /\.extraArgs\.(name|(data|wal)-dir|initial-.*|force-new-cluster|(listen|advertise)-(peer|client)-urls)$/;

const FIXED_IN_CLUSTER: Readonly<Record<string, string>> = {
  networking: 'every pod and Service has its address from it',
  localAPIEndpoint: 'it is in every kubeconfig and balancer',
  etcd: 'of etcd, only local.extraArgs and local.extraEnvs can be rolled out',
};

const FIXED_IN_KUBELET: Readonly<Record<string, string>> = {
  cgroupDriver: 'running pods and the runtime keep the old one',
  cpuManagerPolicy: 'a kubelet does not start on the state of another policy',
  memoryManagerPolicy: 'a kubelet does not start on the state of another policy',
  staticPodPath: "the control plane's manifests are in the old one",
};

/** A Clusterfile that changes what a running cluster cannot change is refused, rather than applied in part. */
export function checkFixedSettings(input: PlanInput, { entries }: Inventory): Blocked[] {
  const { desired, record } = input;
  const master = entries.find(({ recorded }) => recorded?.role === 'master' && recorded.phase === 'joined');
  if (!record.identity || !master) return [];
  const changes = [
    ...(record.documents ? listChanges(record.documents, sharedDocuments(desired)) : []),
    ...listAddressMismatches(desired, record).filter(
      (change) => change.key !== 'controlPlaneEndpoint' && isEdit(change, desired, record),
    ),
  ];
  const refused = changes.flatMap((change): Blocked | [] => {
    const why = whyFixed(change);
    if (why === undefined) return [];
    return {
      host: master.address,
      code: 'fixed-setting',
      message: `${describeChange(change)}. That cannot change in a running cluster: ${why}.`,
      next: 'Put it back. Until then nothing in the file is applied.',
    };
  });
  return [...refused, ...entries.flatMap((entry) => checkGroupKubelet(entry, input))];
}

function checkGroupKubelet(entry: MatchedHost, input: PlanInput): Blocked[] {
  const { address, name, recorded } = entry;
  if (recorded?.phase !== 'joined' || input.request.rejoin?.includes(address)) return [];
  return listGroupChanges(entry, input).flatMap((change) => {
    const why = whyFixed(change);
    if (why === undefined) return [];
    return {
      host: address,
      code: 'fixed-setting',
      message: `${describeChange(change)}. That cannot change on ${name} while it runs: ${why}.`,
      next: advice`Put it back, or give the host the new setting with: ${muster('node rebuild', name)}\nUntil then nothing in the file is applied.`,
    };
  });
}

/** What the Clusterfile says, and the hosts that run now do not follow. */
export function listIneffectiveSettings({ desired, record, images }: PlanInput): string[] {
  const { identity, applied } = record;
  if (!identity) return [];
  const addresses = listAddressMismatches(desired, record)
    .filter((change) => change.to !== undefined && !isEdit(change, desired, record))
    .map(({ key, from = 'none', to }) => `The Clusterfile's ${key} (${to}) has no effect: the cluster has ${from}.`);
  const kinds = [
    ['init', 'InitConfiguration has changed. It has no effect on hosts that have joined'],
    ['join', 'JoinConfiguration has changed. It counts only for hosts that join from now on'],
  ] as const;
  const documents = kinds
    .filter(([name]) => applied && !isSameDocument(applied.userKubeadm[name], desired.userKubeadm[name]))
    .map(([, text]) => `${text}.`);
  const hasUnusedConfigs = desired.configs.length > 0 && desired.images.length === 0 && !images?.current.rootfs;
  const configs = hasUnusedConfigs
    ? ['Config documents have no effect: they edit cluster images, and there is none.']
    : [];
  return [...addresses, ...documents, ...configs];
}

function whyFixed({ component, key }: SettingChange): string | undefined {
  const [top = ''] = key.split('.');
  if (component === 'etcd') return ETCD_IDENTITY.test(key) ? 'it says which member this is, or where' : undefined;
  if (component === 'kubelet') return FIXED_IN_KUBELET[top];
  if (key === 'apiServer.extraArgs.secure-port') return FIXED_IN_CLUSTER.localAPIEndpoint;
  if (component === 'kube-proxy' || ROLLED_OUT.includes(top)) return undefined;
  return FIXED_IN_CLUSTER[top] ?? 'kubeadm reads it only when it creates a cluster';
}

/** Where the Clusterfile has another address for the API than the cluster. A file without a port has no `to`. */
function listAddressMismatches(desired: DesiredCluster, { identity }: ClusterRecord): SettingChange[] {
  if (!identity) return [];
  const { controlPlaneEndpoint: endpoint, apiPort } = desired;
  // An imported cluster's own name for its API is in its Clusterfile, though muster manages that name.
  const isOwnName = endpoint !== undefined && parseEndpoint(endpoint)?.address === identity.endpointName;
  const component = 'control-plane';
  const changes: SettingChange[] = [];
  if (endpoint !== identity.endpoint && !isOwnName)
    changes.push({ component, key: 'controlPlaneEndpoint', from: identity.endpoint, to: endpoint });
  if (apiPort !== identity.apiPort) {
    const to = apiPort === DEFAULT_API_PORT ? undefined : String(apiPort);
    changes.push({ component, key: 'localAPIEndpoint.bindPort', from: String(identity.apiPort), to });
  }
  return changes;
}

/** An imported cluster's file may never have matched it. With no earlier file to go by, only a stated value counts. */
function isEdit({ key, to }: SettingChange, desired: DesiredCluster, { applied }: ClusterRecord): boolean {
  if (!applied) return to !== undefined;
  const field = key === 'controlPlaneEndpoint' ? key : 'apiPort';
  return applied[field] !== desired[field];
}
