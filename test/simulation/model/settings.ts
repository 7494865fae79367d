import type { Document } from '../../../src/model/desired.js';

/** One number stands for all the configuration of a part. 0 is the default. */
export type Settings = Readonly<Record<'kube-apiserver' | 'kube-scheduler' | 'kubelet', number>>;

export const DEFAULTS: Settings = { 'kube-apiserver': 0, 'kube-scheduler': 0, kubelet: 0 };

/** A part with this value exits at each start. */
export const FATAL = 13;

export const isFatal = (settings?: Settings) => Object.values(settings ?? {}).includes(FATAL);

/** The Clusterfile's documents for these settings. */
export function toDocuments({ 'kube-apiserver': api, 'kube-scheduler': scheduler, kubelet }: Settings) {
  const flag = (section: string, value: number) =>
    value ? `${section}: { extraArgs: [{ name: v, value: "${value}" }] }\n` : '';
  const flags = flag('apiServer', api) + flag('scheduler', scheduler);
  return [
    flags && `apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n${flags}`,
    kubelet && `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: ${100 + kubelet}\n`,
  ];
}

export function fromDocuments({ cluster, kubelet }: Record<'cluster' | 'kubelet', Document>): Settings {
  const flag = (section) => Number(section?.extraArgs?.find(({ name }) => name === 'v')?.value ?? 0);
  return {
    'kube-apiserver': flag(cluster.apiServer),
    'kube-scheduler': flag(cluster.scheduler),
    kubelet: Number(kubelet.maxPods ?? 100) - 100,
  };
}
