import type { InstalledAddon } from './addon.js';
import type { Author } from './author.js';
import type { CaRotation } from './ca-rotation.js';
import type { DesiredCluster, Document } from './desired.js';
import type { ClusterRegistry } from './registry.js';
import type { EndpointChange } from './endpoint-change.js';
import type { SealosMount } from './sealos.js';
import type { Login } from './login.js';
import type { ClusterRollout, HostRollout } from './rollout.js';
import type { ApiVip } from './settings.js';
import type { HostUpkeep } from './upkeep.js';
import type { HostFootprint } from './wipe.js';
import type { NodeMarks, OwnerRef } from './workload.js';

export type NodeRole = 'master' | 'node';

/**
 * Where a host is in its life. Each phase is recorded before the change that it announces, so a run that is killed
 * leaves a phase from which the next one can go on.
 *
 *     (no record) ──► joining ──► joined ──► removing ──► wiping ──► (no record)
 *                                   ▲           │            ▲
 *                                   └─ abort ───┘            │ it answers again
 *                                                            │
 *     any phase ── --force ──► forcing ──► tombstone ────────┘
 *                                              └── node forget ──► (no record)
 *
 * A host that needs no drain, such as one whose join failed, skips `removing`. One that joins again goes from `wiping`
 * to `joining`, and keeps its record.
 */
export type Phase =
  | 'joining'
  | 'joined'
  /** Cordoned, and perhaps drained. This can be undone while a master still has its etcd member. */
  | 'removing'
  | 'wiping'
  /** The operator has confirmed its loss, and it is being removed without logging in to it. */
  | 'forcing'
  /** Out of the cluster, with the cluster's files still on its disk. */
  | 'tombstone';

/** Why a host may be forced out. One that may be `alive` can still write to its volumes, so they are not released. */
export type ForceReason = 'off' | 'reinstalled' | 'alive';

/** All that it takes to remove a host that no longer answers, and to recognise it if it returns. */
export interface HostRecord extends HostRollout, HostUpkeep, HostFootprint {
  readonly address: string;
  readonly role: NodeRole;
  readonly phase: Phase;
  readonly logins: readonly Login[];
  readonly hostKey: string;
  readonly machineId: string;
  /** The name of its Node, which stays when the hostname changes. */
  readonly name: string;
  readonly nodeAddress: string;
  /** Its former node addresses, until the cluster has followed it to this one. */
  readonly movedFrom?: readonly string[];
  /** The CA of the cluster that it joined. It is kept for each host, because a tombstone can outlive the cluster. */
  readonly ca?: string;
  /** That cluster's own name for its API, kept for the same reason. */
  readonly endpointName?: string;
  readonly memberId?: string;
  readonly peerUrls?: readonly string[];
  /** The masters that a worker's balancer was last seen to list. */
  readonly balancer?: readonly string[];
  readonly removal?: CordonRecord;
  /** The Clusterfile as it was before `node remove` edited it, for `abort`. */
  readonly fileEdit?: FileEdit;
  /** What the operator confirmed when they forced it. */
  readonly grounds?: ForceReason;
  readonly failure?: Failure;
  /** On a spare that a failover has joined: the address of the host that failed. */
  readonly standsInFor?: string;
  readonly addedBy?: Author;
  /** The rootfs and patch images whose commands have run on it. */
  readonly images?: readonly string[];
  /** It has joined, and its after-join hooks have not all run yet. */
  readonly hooksDue?: true;
  /** On a host that sealos set up: the script that runs its image's clean hooks. */
  readonly uninstall?: string;
}

/** One run's changes, which end at `serial`. */
export interface Revision extends Author {
  readonly run: string;
  readonly serial: number;
  /** The ID of the saved plan that the run carried out. */
  readonly plan?: string;
  /** The release that ran it records every apply in `lastApply`. Release 0.1.0 did not. */
  readonly tracksApply?: true;
}

export interface CordonRecord {
  /** A cordon that was there before us is not ours to lift. */
  readonly ourCordon: boolean;
  /** How available each workload on the host was before the first eviction. */
  readonly baseline: readonly { readonly owner: OwnerRef; readonly available: number }[];
}

export interface FileEdit {
  readonly path: string;
  readonly before: string;
  readonly digestAfter: string;
}

export interface Failure {
  readonly since: string;
  readonly poweredOff?: boolean;
}

/** What a cluster gets when it is created. No other edit to the Clusterfile changes it than an upgrade or a new endpoint. */
export interface ClusterIdentity {
  /** SHA-256 of its first CA's certificate. etcd's cluster ID would not do: it repeats when addresses do. */
  readonly ca: string;
  /** Once its CA has been replaced: each that it has had, oldest first. The hosts keep this list too. */
  readonly caHistory?: readonly string[];
  readonly version: string;
  /** The user's own `host:port`. Without one, workers have balancers. */
  readonly endpoint?: string;
  /** In an imported cluster: the name that its hosts' /etc/hosts has for the API, if that is not our own. */
  readonly endpointName?: string;
  /** In an imported cluster: its networks, which our defaults must not fill in. */
  readonly networking?: Document;
  /** In an imported cluster whose certificates outlast kubeadm's: when they expire. New ones last as long. */
  readonly certificatesExpire?: number;
  readonly apiPort: number;
  readonly externalEtcd: boolean;
}

/** A host that `node remove` took out, so that a stale copy of the Clusterfile does not bring it back. */
export interface RemovedHost {
  readonly address: string;
  readonly name: string;
  /** The file that lost the entry. If that one lists the host again, the operator means it. */
  readonly editedFile?: string;
}

export interface Rebuild extends NodeMarks {
  readonly address: string;
  readonly name: string;
}

/** Cluster images by their references. */
export interface InstalledImages {
  /** What a joining host gets. A new one in the Clusterfile takes its place only by an upgrade. */
  readonly rootfs?: { readonly reference: string; readonly version: string };
  readonly patches: readonly string[];
  readonly applications: readonly string[];
  readonly lvscare?: { readonly image: string; readonly vip: string };
  /** Rootfs images that an upgrade has left behind, and that a Clusterfile may still list. */
  readonly superseded?: readonly string[];
  /** From a reference to the `contentDigest` of the image that it stood for. */
  readonly digests?: Readonly<Record<string, string>>;
  /** In a cluster from sealos: its name there, which names its folders on the hosts, and the images that sealos ran. */
  readonly sealos?: { readonly name: string; readonly references: readonly string[] };
}

export interface Restore {
  /** The hash of the snapshot. */
  readonly backup: string;
  /** The master that gets it. The others are wiped, and join that one. */
  readonly seed: string;
  readonly token: string;
}

export interface RecordFields extends ClusterRollout {
  readonly images?: InstalledImages;
  /** What sealos's state said of its images. It holds commands, so it is not in the cluster copy. */
  readonly sealosMounts?: readonly SealosMount[];
  readonly registry?: ClusterRegistry;
  /** The VIP that the masters have been given. */
  readonly apiVip?: ApiVip;
  /** In the order of their first installation. */
  readonly addons?: readonly InstalledAddon[];
  readonly restore?: Restore & { readonly phase: 'begun' | 'restored' | 'reconciled' };
  readonly identity?: ClusterIdentity;
  readonly endpointChange?: EndpointChange;
  readonly caRotation?: CaRotation;
  /** The absolute path of the Clusterfile last applied, and what it said. */
  readonly clusterfile?: string;
  readonly applied?: DesiredCluster;
  /** Who last applied a Clusterfile, from any state folder, and a digest of what `watch` would take from that file. */
  readonly lastApply?: Author & { readonly digest: string };
  readonly kubeconfig?: string;
  readonly withdrawn?: readonly RemovedHost[];
  /** Hosts that `node rebuild` has begun on. They are here and not in their own records, which a failed join drops. */
  readonly rebuilds?: readonly Rebuild[];
  /** Join tokens, and perhaps uploaded certificates, may be in the cluster and are to be deleted. */
  readonly issued?: 'tokens' | 'certificates';
  /** An `etcd recover` that has not yet rebuilt the survivor's etcd. */
  readonly recovery?: { readonly from: string; readonly dead: readonly string[]; readonly token: string };
}

export interface ClusterRecord extends RecordFields {
  readonly name: string;
  /** Random, and the same for the whole life of this record. */
  readonly lineage: string;
  /** Grows by one with each change. */
  readonly serial: number;
  /** The latest runs, oldest first. It shows whether one copy of the record descends from another. */
  readonly trail?: readonly Revision[];
  readonly hosts: ReadonlyMap<string, HostRecord>;
}

/** Saved whole or not at all. In `fields`, `undefined` clears a field. */
export interface RecordChange {
  readonly fields?: RecordFields;
  readonly put?: readonly HostRecord[];
  readonly drop?: readonly string[];
}

/** A record that may be changed. A change shows in `record` at once, and is durable when its promise resolves. */
export interface RecordStore {
  readonly record: ClusterRecord;
  change(change: RecordChange): Promise<void>;
}

/** Applies the change to `hosts` in place, so that its cost does not grow with the cluster. */
export function changeHosts(hosts: Map<string, HostRecord>, change: RecordChange): Map<string, HostRecord> {
  for (const address of change.drop ?? []) hosts.delete(address);
  for (const host of change.put ?? []) hosts.set(host.address, host);
  return hosts;
}

export function withChange(record: ClusterRecord, change: RecordChange): ClusterRecord {
  return { ...record, ...change.fields, hosts: changeHosts(new Map(record.hosts), change) };
}

/** It has finished joining, and has not passed the point of no return of a removal. */
export function isInService({ phase }: HostRecord): boolean {
  return phase === 'joined' || phase === 'removing';
}

/** A join that was cut short may have written it. One that starts over gets a new record. */
export function mayHaveConfiguration(host: HostRecord): boolean {
  return isInService(host) || host.phase === 'joining';
}

/** It is being removed by force, or has been. */
export function isForcedOut({ phase }: HostRecord): boolean {
  return phase === 'forcing' || phase === 'tombstone';
}

/** The change to the record once this host's rebuild has finished, or the host has gone. */
export function withoutRebuild({ rebuilds }: RecordFields, address: string): RecordFields {
  const others = rebuilds?.filter((each) => each.address !== address);
  return rebuilds ? { rebuilds: others?.length ? others : undefined } : {};
}
