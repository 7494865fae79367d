import type { KubeadmDocuments } from './desired.js';

export type Component = 'control-plane' | 'kubelet' | 'kube-proxy';

/** The steps that change a host in place. */
export type RolloutAction = Readonly<
  | { kind: 'upgrade-control-plane'; version: string; isFirst: boolean; rootfs?: string }
  | { kind: 'upgrade-kubelet'; version: string; rootfs?: string }
  | { kind: 'upload-config'; components: readonly Component[] }
  | { kind: 'reconfigure'; components: readonly Component[] }
  // After the last master, the cluster must work even if it did not before.
  | { kind: 'renew-certificates'; isLast: boolean }
  // `signer` is the master whose CA key signs.
  | { kind: 'renew-kubelet'; signer: string }
>;

/** What the record says of a rollout on one host. */
export interface HostRollout {
  /** kubeadm has begun to upgrade its control plane, as the first master or a further one. */
  readonly upgrading?: 'first' | 'further';
  /** What has yet to take up the cluster's changed configuration. */
  readonly outdated?: readonly Component[];
}

/** What the record says of a rollout in the whole cluster. */
export interface ClusterRollout {
  /** The user's documents, as the cluster has them. */
  readonly documents?: Pick<KubeadmDocuments, 'cluster' | 'kubelet' | 'kubeProxy'>;
  /** Added to the API servers' certificates by `cert --alt-names`. */
  readonly altNames?: readonly string[];
}

/** What a rollout's plan needs to know of the hosts. */
export type RolloutFacts = Readonly<Record<string, never>>;
