/** Whose files a folder holds. `scripts/folders.sh` knows the names that each of these writes. */
export type FolderKind = 'kubeadm' | 'cni' | 'kubelet' | 'kubelet-pki' | 'pod-logs' | 'etcd' | 'etcd-wal';

export interface UsedFolder {
  readonly kind: FolderKind;
  readonly path: string;
}

/** What the record says of the cluster's files on one host. */
export interface HostFootprint {
  /** Only on a master with an etcd of its own. */
  readonly etcdDataDir?: string;
  /** The other folders that the host has used, where they are not the standard ones. */
  readonly usedFolders?: readonly UsedFolder[];
  /**
   * What was in Kubernetes's folders before the join, as far as it fits here. The host keeps the whole list. Absent
   * where nobody looked: on an imported host, or one that an earlier release joined.
   */
  readonly preexisting?: readonly string[];
  /** How many more paths the host's own list has. */
  readonly morePreexisting?: number;
  /** A wipe has begun on a host that is out of the cluster, so finding no trace there does not mean that it is clean. */
  readonly wipeBegun?: true;
}

/** What a plan says that a wipe takes. A plan that an earlier release saved has none of it. */
export interface WipeScope {
  /** Standard folders that are emptied. */
  readonly folders?: readonly string[];
  /** Folders that lose only the names that Kubernetes is known to write there. */
  readonly sharedFolders?: readonly UsedFolder[];
  /** Files that muster copied to the host. */
  readonly files?: readonly string[];
  /** Paths that stay, with all that is under them. */
  readonly spared?: readonly string[];
}
