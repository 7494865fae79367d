import type { ObservedAddons } from './addon.js';
import type { KubeadmDocuments } from './desired.js';
import type { HostFacts } from './host-facts.js';
import type { Login } from './login.js';
import type { Problem } from './problem.js';
import type { RolloutFacts } from './rollout.js';
import type { SshFailure } from './shell.js';
import type { Boot } from './upkeep.js';
import type { VipOccupant } from './vip.js';
import type { OwnedMarks, Pod, Resources, Taint, Workloads } from './workload.js';

export interface ProbeSuccess {
  readonly facts: HostFacts;
  readonly hostKey: string;
  readonly login: Login;
}

export interface ProbeFailure {
  /** `not-inspected` is a failure of ours or of our script, and says nothing about the machine's SSH. */
  readonly failure: SshFailure | 'not-inspected';
  readonly problem: Problem;
  readonly offeredKey?: string;
  /** What a surviving host found when it tried too. */
  readonly peerProbe?: { readonly name: string; readonly reached: boolean };
}

export type HostProbe = ProbeSuccess | ProbeFailure;

export interface NodeLease {
  /** Only ever compared: a new value is a renewal. */
  readonly stamp: string;
  readonly ageMs: number;
  /** We watched it being renewed. */
  readonly renewalSeen?: boolean;
}

/** A kubelet renews its lease every 10 s. */
export const LEASE_OVERDUE_MS = 15_000;

export interface ObservedNode {
  readonly name: string;
  readonly uid: string;
  readonly machineId: string;
  readonly addresses: readonly string[];
  readonly master: boolean;
  readonly kubeletVersion?: string;
  /** The boot of its host in which its kubelet last reported. */
  readonly bootId?: string;
  readonly ready: boolean;
  /** The kubelet's reason for not being ready. */
  readonly notReadyReason?: string;
  /** It is not ready only because no pod network is installed. */
  readonly lacksNetwork: boolean;
  /** Its kubelet says that the container runtime is down. */
  readonly lacksRuntime?: true;
  /** The conditions that should be false and are true, such as `DiskPressure`. */
  readonly pressures?: readonly string[];
  readonly cordoned: boolean;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly owned?: OwnedMarks;
  readonly allocatable: Resources;
  readonly attachedVolumes: number;
  readonly lease?: NodeLease;
}

export interface ListedMember {
  /** Sixteen hex digits at most, as etcdctl prints them. A number would round the 64 bits. */
  readonly id: string;
  /** Empty until the member has started. */
  readonly name: string;
  readonly peerUrls: readonly string[];
  readonly learner: boolean;
}

export interface MemberStore {
  /** The size of its file, which is what the quota counts. */
  readonly bytes: number;
  /** The part of that which a defragmentation would keep. */
  readonly bytesInUse: number;
  /** How many entries of the log it has received, and how many of them it has applied. */
  readonly raftIndex: number;
  readonly appliedIndex: number;
  /** Every member knows the alarms of the whole cluster: `NOSPACE` or `CORRUPT`, each with its member's ID. */
  readonly alarms: readonly { readonly alarm: string; readonly memberId: string }[];
}

export interface Member extends ListedMember {
  readonly leader: boolean;
  readonly version?: string;
  readonly store?: MemberStore;
  /** Its process answers, which it also does without quorum. */
  readonly answers: boolean;
  /** It served a linearizable read. */
  readonly healthy: boolean;
  /** It served no read in time, but nothing shows that it is down. For the quorum rule it still counts as down. */
  readonly unknown?: true;
}

export interface ObservedEtcd {
  /** A linearizable read has proved it. */
  readonly quorum: boolean;
  /** No read came in time, though etcd has a leader and most voters are up. The quorum is unknown, not lost. */
  readonly slow?: true;
  readonly members: readonly Member[];
}

export interface Fence {
  readonly name: string;
  readonly address: string;
}

export interface ObservedApi {
  readonly version: string;
  readonly nodes: readonly ObservedNode[];
  readonly fences: readonly Fence[];
  /** Read only when a host may leave. */
  readonly workloads?: Workloads;
}

/** What to observe. The costly parts are read only where the plan will need them. */
export interface ObserveScope {
  readonly addresses: readonly string[];
  /** Hosts that may join. */
  readonly joining: ReadonlySet<string>;
  /** For each of those, the `host:port` endpoints that it tries for preflight. */
  readonly endpoints?: ReadonlyMap<string, readonly string[]>;
  readonly workloads: boolean;
  /** Leaves out the hosts' services, disks and registries. */
  readonly withoutHealth?: boolean;
  /** Asks each master's own API server whether it is ready. */
  readonly apiServers?: boolean;
  /** For work that must not wait for an API that may be down. */
  readonly hostsOnly?: boolean;
  readonly documents?: KubeadmDocuments;
  /** To be looked up in each host's /etc/hosts. */
  readonly names?: readonly string[];
}

/** One observation of the hosts and the cluster. A part that is absent is unknown, not empty. */
export interface Observed {
  readonly at: number;
  readonly hosts: ReadonlyMap<string, HostProbe>;
  readonly api?: ObservedApi;
  readonly etcd?: ObservedEtcd;
  /** The addresses of the masters whose own API server is ready. Read only when a master may leave or restart. */
  readonly readyApiServers?: readonly string[];
  /** Read only when a rollout is due. */
  readonly rollout?: RolloutFacts;
  /** Read only for a reboot, by address. */
  readonly boots?: ReadonlyMap<string, Boot>;
  /** Looked for only when `apiVip` is a new address. */
  readonly vipOccupant?: VipOccupant;
  /** Read only for a Clusterfile that has add-ons. */
  readonly addons?: ObservedAddons;
  /** The pods of CoreDNS and kube-proxy. Read only for a status. */
  readonly systemPods?: readonly Pod[];
  /** Why the API or etcd is unknown. */
  readonly error?: string;
  /** Set when the evidence shows that the error is not a sign of a broken cluster. */
  readonly errorCause?: 'lost-connection' | 'slow-etcd';
  /** Nothing was contacted: this is what the record says. */
  readonly assumed?: boolean;
}

export function isLoggedIn(probe: HostProbe | undefined): probe is ProbeSuccess {
  return probe !== undefined && 'facts' in probe;
}

export function peerAddresses(member: ListedMember): string[] {
  return member.peerUrls.map((url) => /^\w+:\/\/(?:\[(.*)\]|([^:/]*))/.exec(url)?.slice(1).join('') ?? url);
}

export function hasFreshLease(node: ObservedNode | undefined): boolean {
  return node?.lease !== undefined && node.lease.ageMs < LEASE_OVERDUE_MS;
}

/** A Node stays Ready for most of a minute after its host has died, so its lease must be fresh too. */
export function isNodeUp(node: ObservedNode | undefined): boolean {
  return node !== undefined && hasFreshLease(node) && (node.ready || node.lacksNetwork);
}

/** The IDs of the members that have raised this alarm. While there is one, etcd takes no writes. */
export function alarmedMembers(etcd: ObservedEtcd | undefined, alarm: 'NOSPACE' | 'CORRUPT'): string[] {
  const alarms = etcd?.members.flatMap(({ store }) => store?.alarms ?? []) ?? [];
  return [...new Set(alarms.filter((each) => each.alarm === alarm).map(({ memberId }) => memberId))];
}
