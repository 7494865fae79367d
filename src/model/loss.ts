import type { Impact, OwnerRef } from './workload.js';

/** What it would cost if some hosts died now. Pods and workloads are `namespace/name`. */
export interface Loss {
  readonly cluster: string;
  readonly hosts: readonly { readonly address: string; readonly name: string }[];
  /** Absent for an external etcd. */
  readonly etcd?: { readonly quorum: boolean; readonly healthy: number; readonly voters: number };
  /** `servers` are the masters whose API server would be left. */
  readonly api: { readonly holds: boolean; readonly servers: readonly string[]; readonly why?: string };
  /** The workloads whose every ready pod is on those hosts. They are down until their pods have moved. */
  readonly down: readonly OwnerRef[];
  readonly moving: readonly string[];
  /** Pods with no controller, which nothing would start again. */
  readonly unmanaged: readonly string[];
  readonly unplaceable: Impact['unplaceable'];
  readonly localData: Impact['localData'];
  /** In a cluster with a registry of its own: whether it goes down, and the images that no other host has. */
  readonly registry?: { readonly stops: boolean; readonly lostImages: readonly string[] };
}
