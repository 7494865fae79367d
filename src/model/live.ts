import type { Holder } from './holder.js';
import type { Login } from './login.js';
import type { Problem } from './problem.js';
import type { SshFailure } from './shell.js';
import type { Resources, Taint, Workloads } from './workload.js';

/** What a host says of itself. */
export interface HostFacts {
  readonly hostname: string;
  readonly machineId: string;
  readonly architecture?: string;
  /** Its own addresses, best first: the one that SSH came in on, then the default route's. */
  readonly addresses: readonly string[];
  /** How far its clock is ahead of ours, at the least. */
  readonly clockAheadMs: number;
  /** Fingerprint of the cluster CA on its disk. */
  readonly ca?: string;
  /** Files that show that it is, or was, a member of some cluster. */
  readonly traces: readonly string[];
  readonly hasEtcdData: boolean;
  /** On a master: its API server, as its manifest has it. */
  readonly apiServer?: { readonly address: string; readonly port: number; readonly version: string };
  /** Left by a join of ours: the lineage of the record that began it, and whether it ran to its end. */
  readonly claim?: { readonly lineage: string; readonly finished: boolean };
  readonly balancer?: Balancer;
  /** What its /etc/hosts makes of the names that we asked about. */
  readonly resolves?: Readonly<Record<string, string>>;
  readonly certificates?: readonly Certificate[];
  /** The run that holds the lock on this host. */
  readonly lockedBy?: Holder;
  /** Read only on hosts that are about to join. */
  readonly fitness?: Fitness;
}

export interface Certificate {
  /** A path, or what serves it. */
  readonly name: string;
  readonly expires: number;
  readonly serial: string;
  readonly isCa: boolean;
}

export interface Balancer {
  /** With one, it is sealos's lvscare and not haproxy. */
  readonly vip?: string;
  readonly image: string;
  readonly masters: readonly string[];
}

export interface Fitness {
  readonly kubeadm?: string;
  readonly kubelet?: string;
  readonly criSocket?: string;
  readonly listeningPorts: readonly number[];
  readonly swapOn: boolean;
  /** We have begun to install a cluster image on it. */
  readonly hasImages?: boolean;
  readonly architecture: string;
  readonly capacity: Resources;
}

export interface Answer {
  readonly facts: HostFacts;
  readonly hostKey: string;
  readonly login: Login;
}

export interface NoAnswer {
  readonly failure: SshFailure;
  readonly problem: Problem;
  readonly offeredKey?: string;
  /** What a surviving host found when it tried too. */
  readonly witness?: { readonly name: string; readonly reached: boolean };
}

export type Sighting = Answer | NoAnswer;

export interface Lease {
  /** Only ever compared: a new value is a renewal. */
  readonly stamp: string;
  readonly ageMs: number;
  /** We watched it being renewed. */
  readonly renewing?: boolean;
}

/** A kubelet renews its lease every 10 s. */
export const LEASE_OVERDUE_MS = 15_000;

export interface LiveNode {
  readonly name: string;
  readonly uid: string;
  readonly machineId: string;
  readonly addresses: readonly string[];
  readonly master: boolean;
  readonly kubeletVersion?: string;
  readonly ready: boolean;
  /** The kubelet's reason for not being ready. */
  readonly trouble?: string;
  /** Its only trouble is that no pod network is installed. */
  readonly lacksNetwork: boolean;
  readonly cordoned: boolean;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly allocatable: Resources;
  readonly attachedVolumes: number;
  readonly lease?: Lease;
}

export interface ListedMember {
  /** Sixteen hex digits at most, as etcdctl prints them. A number would round the 64 bits. */
  readonly id: string;
  /** Empty until the member has started. */
  readonly name: string;
  readonly peerUrls: readonly string[];
  readonly learner: boolean;
}

export interface Member extends ListedMember {
  readonly leader: boolean;
  readonly version?: string;
  /** Its process answers, which it also does without quorum. */
  readonly answers: boolean;
  /** It served a linearizable read. */
  readonly healthy: boolean;
}

export interface EtcdView {
  readonly quorum: boolean;
  readonly members: readonly Member[];
}

export interface Fence {
  readonly name: string;
  readonly address: string;
}

export interface ApiView {
  readonly version: string;
  readonly nodes: readonly LiveNode[];
  readonly fences: readonly Fence[];
  /** Read only when a host may leave. */
  readonly workloads?: Workloads;
}

/** One look at everything. A part that is absent is unknown, not empty. */
export interface Live {
  readonly at: number;
  readonly hosts: ReadonlyMap<string, Sighting>;
  readonly api?: ApiView;
  readonly etcd?: EtcdView;
  /** Why the API or etcd is unknown. */
  readonly trouble?: string;
  /** Nothing was contacted: this is the record, taken at its word. */
  readonly assumed?: boolean;
}

export function answered(sighting: Sighting | undefined): sighting is Answer {
  return sighting !== undefined && 'facts' in sighting;
}

export function peerAddresses(member: ListedMember): string[] {
  return member.peerUrls.map((url) => /^\w+:\/\/(?:\[(.*)\]|([^:/]*))/.exec(url)?.slice(1).join('') ?? url);
}

export function renewsLease(node: LiveNode | undefined): boolean {
  return node?.lease !== undefined && node.lease.ageMs < LEASE_OVERDUE_MS;
}
