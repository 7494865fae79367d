import type { DesiredCluster, Document } from '../model/desired.js';
import type { ClusterRecord, Component } from '../model/record.js';

type Shared = NonNullable<ClusterRecord['documents']>;

export interface ConfigurationChange {
  readonly components: readonly Component[];
  /** Keys that kubeadm cannot change in a running cluster, each with the reason. */
  readonly fixed: readonly { readonly key: string; readonly why: string }[];
}

const ROLLED_OUT = ['apiServer', 'controllerManager', 'scheduler', 'certificateValidityPeriod'];

const WHY_FIXED: Readonly<Record<string, string>> = {
  networking: 'every pod and Service has its address from it',
  controlPlaneEndpoint: 'it is in every kubeconfig and certificate',
  etcd: "kubeadm would rewrite each member's manifest as that of a cluster of one",
};

const FIXED_IN_KUBELET: Readonly<Record<string, string>> = {
  cgroupDriver: 'running pods and the runtime keep the old one',
  cpuManagerPolicy: 'a kubelet does not start on the state of another policy',
  memoryManagerPolicy: 'a kubelet does not start on the state of another policy',
  staticPodPath: "the control plane's manifests are in the old one",
};

/** The documents that the whole cluster shares. Init and join documents count only for the host that joins. */
export function sharedDocuments({ userKubeadm: { cluster, kubelet, kubeProxy } }: DesiredCluster): Shared {
  return { cluster, kubelet, kubeProxy };
}

export function compareConfiguration(before: Shared, after: Shared): ConfigurationChange {
  const cluster = changedKeys(before.cluster, after.cluster).filter((key) => key !== 'kubernetesVersion');
  const kubelet = changedKeys(before.kubelet, after.kubelet);
  const changes: [Component, readonly string[]][] = [
    ['control-plane', cluster],
    ['kubelet', kubelet],
    ['kube-proxy', changedKeys(before.kubeProxy, after.kubeProxy)],
  ];
  return {
    components: changes.filter(([, keys]) => keys.length > 0).map(([component]) => component),
    fixed: [
      ...cluster
        .filter((key) => !ROLLED_OUT.includes(key))
        .map((key) => ({ key, why: WHY_FIXED[key] ?? 'kubeadm reads it only when it creates a cluster' })),
      ...kubelet.flatMap((key) => (FIXED_IN_KUBELET[key] ? [{ key, why: FIXED_IN_KUBELET[key] }] : [])),
    ],
  };
}

function changedKeys(before: Document, after: Document): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => canonical(before[key]) !== canonical(after[key]));
}

/** The order of keys means nothing. */
function canonical(value: unknown): string {
  const sorted = (_: string, each: unknown): unknown =>
    each !== null && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort())
      : each;
  return JSON.stringify(value, sorted);
}
