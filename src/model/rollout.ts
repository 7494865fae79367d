import type { KubeadmDocuments } from './desired.js';
import type { EncryptionState } from './encryption.js';

/** What a rollout restarts as one. `control-plane` is the API server, the controller manager and the scheduler. */
export type Component = 'etcd' | 'control-plane' | 'kubelet' | 'kube-proxy';

export function isOnMasters(component: Component): boolean {
  return component === 'etcd' || component === 'control-plane';
}

/** The documents that the whole cluster shares. Init and join documents count only for the host that joins. */
export type SharedDocuments = Pick<KubeadmDocuments, 'cluster' | 'kubelet' | 'kubeProxy'>;

/** One changed key, with its values as they may be shown. A key that is new has no `from`, and one that goes no `to`. */
export interface SettingChange {
  readonly component: Component;
  /** Such as `apiServer.extraArgs.event-ttl`. */
  readonly key: string;
  readonly from?: string;
  readonly to?: string;
}

/** It has neither content nor a digest, so that it can be in a plan. */
export interface FileChange {
  readonly path: string;
  /** `restart` changes only what the host has noted that the file restarts. */
  readonly change: 'add' | 'content' | 'permissions' | 'restart' | 'remove';
}

export interface FileWork {
  readonly files: readonly FileChange[];
  /** Parts, and systemd units. */
  readonly restarts: readonly string[];
}

/** The steps that change a host in place. */
export type RolloutAction = Readonly<
  // The new programs come from the `rootfs` image, were `uploaded` as release files, or else from installCommand.
  | { kind: 'upgrade-control-plane'; version: string; isFirst: boolean; rootfs?: string; uploaded?: true }
  | { kind: 'upgrade-kubelet'; version: string; rootfs?: string; uploaded?: true }
  // `version` is the one that the host stays at.
  | { kind: 'cancel-upgrade'; version: string }
  | { kind: 'upload-config'; components: readonly Component[]; changes?: readonly SettingChange[] }
  | ({ kind: 'reconfigure'; components: readonly Component[]; changes?: readonly SettingChange[] } & Partial<FileWork>)
  | {
      kind: 'renew-certificates';
      /** After the last master, the cluster must work even if it did not before. */
      isLast: boolean;
      /** A later master has expired certificates, so this one may not serve until that one has had its turn. */
      peersExpired?: true;
    }
  // `signer` is the master whose CA key signs.
  | { kind: 'renew-kubelet'; signer: string }
>;

/** What the record says of a rollout on one host. */
export interface HostRollout {
  /** kubeadm has begun to upgrade its control plane, as the first master or a further one. */
  readonly upgrading?: 'first' | 'further';
  /** The version that its API server had then. */
  readonly upgradesFrom?: string;
  /** What may differ from the cluster's `documents`. */
  readonly outdated?: readonly Component[];
  /** What has been seen to work with the cluster's `pendingDocuments`. */
  readonly updated?: readonly Component[];
  /** The operation that made our cordon: `upgrade`, `removal`, `maintenance` or `reboot`. Without it, a host that stays was being upgraded. */
  readonly cordonedFor?: string;
}

/** What the record says of a rollout in the whole cluster. */
export interface ClusterRollout {
  /** The user's documents, as the cluster's ConfigMaps have them. */
  readonly documents?: SharedDocuments;
  /** The documents that hosts are being given. They become `documents` once the hosts work with them. */
  readonly pendingDocuments?: SharedDocuments;
  readonly encryption?: EncryptionState;
  /** Added to the API servers' certificates by `cert --alt-names`. */
  readonly altNames?: readonly string[];
}

export const CONTROL_PLANE_PARTS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;

/** A program that runs on a host without the API's help. */
export type Part = (typeof CONTROL_PLANE_PARTS)[number] | 'kubelet';

export interface Mount {
  readonly name: string;
  readonly hostPath: string;
  readonly mountPath: string;
}

export interface PartStatus {
  readonly part: Part;
  /** It runs, and passes its own health check. */
  readonly serving: boolean;
  /** Only ever compared: a new value is a restart. Absent while it does not run. */
  readonly process?: string;
  /** Grows each time that it is started again after an exit. */
  readonly restarts: number;
  /** What a static pod has of the host's files. */
  readonly mounts: readonly Mount[];
}

/** What a host keeps a copy of until the change has been seen to work. */
export type HostChange = 'configuration' | 'kubelet' | 'certificates' | 'authorities';

export interface HostRolloutFacts {
  /** The kubelet, and each part of the control plane that the host has a manifest for. */
  readonly parts: readonly PartStatus[];
  /** Paths that the new configuration names, and that the host lacks. */
  readonly missing: readonly string[];
}

/** What a rollout's plan needs to know of the hosts, by address. A host that is absent was not looked at. */
export type RolloutFacts = ReadonlyMap<string, HostRolloutFacts>;
