import type { Coordination } from '../../../src/kube/coordination.js';
import type { Fence } from '../../../src/model/observed.js';
import { Deployment } from './deployment.js';
import type { Host } from './host.js';
import type { Settings } from './settings.js';

export interface Member {
  id: string;
  host: Host;
  /** Empty until the member has started. */
  name: string;
  learner: boolean;
  /** Its database has reached the quota. */
  isFull?: boolean;
}

export interface Node {
  uid: string;
  host: Host;
  machineId: string;
  master: boolean;
  cordoned: boolean;
  renewedAt: number;
  bootId?: string;
  isUnready?: boolean;
  /** The operator's. A kubelet registers without them. */
  labels?: Readonly<Record<string, string>>;
}

/** The Secret and the Lease that operators share. */
export interface Shared {
  state: Awaited<ReturnType<Coordination['readState']>>;
  lock: Awaited<ReturnType<Coordination['readLock']>>;
}

/** The product passes a snapshot on as a stream, and here never reads it. */
export interface Snapshot extends AsyncIterable<Uint8Array> {
  cluster: Cluster;
  objects: Objects;
}

const RENEWAL_MS = 10_000;
const NOT_READY_AFTER_MS = 40_000;

/** What one `kubeadm init` creates: an etcd that follows etcd's rules, and the objects that it stores. */
export class Cluster {
  members: Member[] = [];
  nodes = new Map<string, Node>();
  fences = new Map<string, Fence>();
  deployment = new Deployment();
  shared: Shared = { state: {}, lock: {} };
  /** Since when the alarm NOSPACE has been raised, under which nothing can be written. */
  alarmedAt?: number;
  /** Until a compaction drops it, a defragmentation frees nothing. */
  hasLongHistory = false;
  private serial = 0;

  constructor(
    readonly ca: string,
    /** In its ConfigMaps, from which a host that joins takes its own. */
    public settings: Settings,
  ) {}

  get voters() {
    return this.members.filter(({ learner }) => !learner);
  }

  readonly runs = ({ id, host }: Member) =>
    host.isConnected &&
    host.disk?.cluster === this &&
    host.disk.memberId === id &&
    host.runs('etcd') &&
    !host.hasExpired;

  hasQuorum(voters = this.voters) {
    return voters.filter(this.runs).length * 2 > voters.length;
  }

  readonly answers = (member: Member) => this.runs(member) && (!member.host.awaitsQuorum || this.hasQuorum());

  memberOf(host: Host) {
    return this.members.find(({ id }) => host.disk?.cluster === this && id === host.disk.memberId);
  }

  /** An API server talks only to the etcd on its own host. */
  isServedBy(host: Host) {
    const member = this.memberOf(host);
    return (
      member !== undefined && !member.learner && this.runs(member) && host.runs('kube-apiserver') && this.hasQuorum()
    );
  }

  get isServed() {
    return this.members.some(({ host }) => this.isServedBy(host));
  }

  get hasAlarm() {
    return this.alarmedAt !== undefined;
  }

  fill() {
    this.hasLongHistory = true;
    for (const member of this.members) member.isFull = true;
  }

  /** Something writes all the time, so a full member raises the alarm as soon as it runs. */
  checkQuota(now: number) {
    if (this.isServed && this.members.some((member) => member.isFull && this.runs(member))) this.alarmedAt ??= now;
  }

  get schedules() {
    return this.members.some(({ host }) => this.isServedBy(host) && host.runs('kube-scheduler'));
  }

  /** Its kubelet is alive and is heard, whatever the Node's last report says. */
  isAlive({ host }: Node) {
    return host.disk?.cluster === this && host.runs('kubelet') && this.isReachedBy(host);
  }

  isInService(node: Node) {
    return this.isAlive(node) && !node.host.reportsUnready;
  }

  looksReady(node: Node | undefined, now: number) {
    // Under the alarm, nobody can write that a Node is not ready.
    return node !== undefined && !node.isUnready && (this.alarmedAt ?? now) - node.renewedAt < NOT_READY_AFTER_MS;
  }

  snapshot(): Snapshot {
    const { settings, nodes, fences, deployment, shared } = this;
    return {
      cluster: this,
      objects: copyObjects({ settings, nodes, fences, deployment, shared }),
      async *[Symbol.asyncIterator]() {},
    };
  }

  restore({ objects }: Snapshot) {
    for (const member of this.members) member.isFull = false;
    Object.assign(this, copyObjects(objects), { alarmedAt: undefined, hasLongHistory: false });
  }

  /** Both `kubeadm init` and a recovery leave a cluster of one. */
  startEtcd(host: Host) {
    const isFull = this.memberOf(host)?.isFull;
    this.members = [{ id: this.newId(), host, name: host.name, learner: false, isFull }];
    host.disk.memberId = this.members[0].id;
  }

  addLearner(host: Host) {
    if (!this.voters.every(this.runs)) throw new Error('etcdserver: unhealthy cluster');
    if (this.members.some(({ learner }) => learner)) throw new Error('etcdserver: too many learner members in cluster');
    if (this.members.some((member) => member.host === host)) throw new Error('etcdserver: Peer URLs already exists');
    const member = { id: this.newId(), host, name: '', learner: true };
    this.members.push(member);
    return member;
  }

  promote(member: Member) {
    if (!this.members.includes(member) || !this.runs(member) || !this.hasQuorum())
      throw new Error('etcdserver: not in sync');
    member.learner = false;
  }

  survivesWithout(id: string) {
    return this.hasQuorum(this.voters.filter((member) => member.id !== id));
  }

  removeMember(id: string) {
    if (!this.members.some((member) => member.id === id)) throw new Error('etcdserver: member not found');
    if (!this.survivesWithout(id)) throw new Error('etcdserver: unhealthy cluster');
    this.members = this.members.filter((member) => member.id !== id);
  }

  /** A master's kubelet talks to its own API server, and a worker's to those in its balancer. */
  isReachedBy(host: Host) {
    if (!host.isConnected || this.fences.has(host.name)) return false;
    const { balancer } = host.disk;
    if (!balancer) return this.isServedBy(host);
    if (host.sickness === 'lost API name') return false;
    return this.members.some(
      (member) => balancer.masters.includes(member.host.address) && this.isServedBy(member.host),
    );
  }

  /** A kubelet registers once each time that it starts, and from then on only renews its lease. */
  heartbeat(host: Host, now: number) {
    if (this.isServedBy(host)) host.awaitsQuorum = false;
    if (!this.isReachedBy(host) || this.hasAlarm) return;
    const { name, machineId } = host;
    if (!host.hasRegistered) {
      const known = this.nodes.get(name) ?? { uid: this.newId(), cordoned: false, master: !host.disk.balancer };
      this.nodes.set(name, { ...known, host, machineId, renewedAt: now });
      host.hasRegistered = true;
    }
    const node = this.nodes.get(name);
    if (!node) return;
    node.renewedAt = Math.max(node.renewedAt, now - (now % RENEWAL_MS));
    node.isUnready = host.reportsUnready;
    node.bootId = host.bootId;
  }

  newId() {
    return (0xe7cd00 + ++this.serial).toString(16);
  }
}

type Objects = Pick<Cluster, 'settings' | 'nodes' | 'fences' | 'deployment' | 'shared'>;

function copyObjects({ settings, nodes, fences, deployment, shared }: Objects): Objects {
  return {
    settings,
    nodes: new Map([...nodes].map(([name, node]) => [name, { ...node }])),
    fences: new Map(fences),
    deployment: deployment.copy(),
    shared: { ...shared },
  };
}
