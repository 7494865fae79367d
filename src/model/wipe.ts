/** What the record says of the cluster's files on one host. */
export interface HostFootprint {
  /** Only on a master with an etcd of its own. */
  readonly etcdDataDir?: string;
  /** A wipe has begun on a host that is out of the cluster, so finding no trace there does not mean that it is clean. */
  readonly wipeBegun?: true;
}

/** What a plan says that a wipe takes. */
export interface WipeScope {
  readonly folders?: readonly string[];
}
