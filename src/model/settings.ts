export const POD_DELETION_POLICIES = [
  'do-nothing',
  'delete-statefulset-pod',
  'delete-deployment-pod',
  'delete-both-statefulset-and-deployment-pod',
] as const;

export type PodDeletionPolicy = (typeof POD_DELETION_POLICIES)[number];

/** The Clusterfile's `Settings` document, with every default filled in. */
export interface Settings {
  readonly balancerImage: string;
  /** The user named `balancerImage`, and so wants haproxy even where a cluster image offers lvscare. */
  readonly balancerImageIsChosen: boolean;
  /** CIDR of the network that Kubernetes uses, where that is not the one that SSH uses. */
  readonly nodeSubnet?: string;
  readonly drain: {
    readonly timeoutMs: number;
    readonly waitForReplacements: boolean;
    readonly deleteLocalData: boolean;
  };
  readonly nodeDownPodDeletionPolicy: PodDeletionPolicy;
  /** CSI drivers that the policy covers. Empty means all. */
  readonly nodeDownVolumeDrivers: readonly string[];
  readonly failover: {
    readonly enabled: boolean;
    readonly periodMs: number;
    readonly maxUnhealthy: number;
    readonly powerOffCommand: string;
  };
  readonly upgrade: { readonly maxUnavailable: number; readonly installCommand: string };
}

export const DEFAULT_SETTINGS: Settings = {
  balancerImage: 'haproxy:lts-alpine',
  balancerImageIsChosen: false,
  drain: { timeoutMs: 300_000, waitForReplacements: true, deleteLocalData: false },
  nodeDownPodDeletionPolicy: 'do-nothing',
  nodeDownVolumeDrivers: [],
  failover: { enabled: false, periodMs: 300_000, maxUnhealthy: 1, powerOffCommand: '' },
  upgrade: { maxUnavailable: 1, installCommand: '' },
};
