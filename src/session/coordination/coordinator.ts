import { heldBy, type LockHolder } from '../../model/lock-holder.js';
import { isLoggedIn, type Observed } from '../../model/observed.js';
import type { ProblemCode } from '../../model/problem-code.js';
import { messageOf, problemOf, Refusal } from '../../model/problem.js';
import { traitsOf } from '../../model/step-traits.js';
import type { Plan, Step } from '../../model/step.js';
import type { Clients } from '../../observe/clients.js';
import type { SshTargets } from '../../observe/ssh-targets.js';
import type { SessionRecordStore } from '../record-store.js';
import type { ClusterCopy, Trust } from './cluster-copy.js';
import { HostLocks } from './host-locks.js';
import { LeaseLock } from './lease-lock.js';

export interface CoordinatorParts {
  readonly clients: Clients;
  readonly targets: SshTargets;
  readonly clusterCopy: ClusterCopy;
  readonly store: SessionRecordStore;
  /** Without one, the run is read-only and takes no lock. */
  readonly holder?: LockHolder;
  readonly trust?: Trust;
  readonly onStep?: (step: string | undefined) => void;
  readonly note: (text: string) => void;
}

/** Long enough for a working API on a busy master. A slower one is tried again in `check`. */
const FIRST_CONTACT_MS = 5000;

const UNUSABLE_COPY: readonly ProblemCode[] = ['corrupt-state', 'newer-state'];
const ETCD_ALARMS: readonly ProblemCode[] = ['etcd-full', 'etcd-corrupt'];

/** Lets several operators share a cluster: all use the newest record, and only one at a time changes it. */
export class Coordinator {
  private readonly lease?: LeaseLock;
  private readonly running = new Set<Step>();
  private hostLocks?: HostLocks;
  private hasLease = false;
  private hasSynced = false;
  private acquiring?: Promise<void>;

  constructor(private readonly parts: CoordinatorParts) {
    const { clients, holder, store, clusterCopy } = parts;
    store.onChange = () => {
      if (this.hasLease || this.hostLocks) clusterCopy.push();
    };
    this.lease = holder && new LeaseLock(clients.kube.coordination, clients.clock, holder);
  }

  get wanted(): AbortSignal | undefined {
    return this.lease?.wanted;
  }

  /** Takes the lock and the newest record. With the API down, it goes on with the local one. */
  async acquire(): Promise<void> {
    const { clients, store } = this.parts;
    if (!store.record.identity) return;
    const reached = clients.kube.access().then(() => true);
    const isUp = await Promise.race([reached, clients.clock.sleep(FIRST_CONTACT_MS)]).catch(() => false);
    if (!isUp) return;
    // Other errors mean that the API is down: /readyz still passes for some seconds after etcd has lost its quorum.
    await this.syncRecord().catch((error: unknown) => {
      if (error instanceof Refusal || UNUSABLE_COPY.includes(problemOf(error).code)) throw error;
    });
  }

  /** For a read-only run that can start on the local record. `check` waits for this. */
  acquireMeanwhile(): void {
    this.acquiring = this.acquire();
    this.acquiring.catch(() => undefined);
  }

  /**
   * Runs after observing the cluster, which may have found a lock on the hosts, or an API that `acquire` did not reach.
   */
  async check(observed: Observed): Promise<void> {
    await this.acquiring;
    const { holder } = this.parts;
    const holders = [...observed.hosts.values()].flatMap((each) =>
      isLoggedIn(each) ? (each.facts.lockedBy ?? []) : [],
    );
    const otherHolder = holder && holders.find(({ folder }) => folder !== holder.folder);
    if (otherHolder) throw heldBy(otherHolder);
    if (observed.api && !this.hasSynced && (await this.syncRecord())) {
      const message = 'A teammate has changed the cluster while muster was reading it.';
      throw new Refusal({ code: 'locked', message, next: 'Run the same command again.' });
    }
  }

  async prepareFor({ steps }: Plan, observed: Observed): Promise<void> {
    const { clients, targets, store, holder } = this.parts;
    const isLeaseEnough = this.hasLease && steps.every((step) => traitsOf(step).api === undefined);
    if (!holder || this.hostLocks || steps.length === 0 || isLeaseEnough) return;
    const masters = [...store.record.hosts.values(), ...steps.map((step) => ({ ...step, address: step.host }))]
      .filter((host) => 'role' in host && host.role === 'master' && isLoggedIn(observed.hosts.get(host.address)))
      .map(({ address }) => address);
    this.hostLocks = new HostLocks((address) => clients.connect(targets.of(address)), clients.clock, holder);
    await this.hostLocks.acquire([...new Set(masters)]);
  }

  /** Runs a step if this run still holds the lock. The lock names the oldest step that is running. */
  async runLocked(step: Step, run: () => Promise<void>): Promise<void> {
    this.running.add(step);
    this.publishStep();
    try {
      await (this.hostLocks ?? this.lease)?.assertHeld();
      await run();
    } finally {
      this.running.delete(step);
      this.publishStep();
    }
  }

  /** Waits until the cluster's copy has every change so far. */
  share(): Promise<void> {
    return this.parts.clusterCopy.flush();
  }

  /** A restored etcd may hold the Lease of the run that took the backup. This run's own Lease is kept. */
  async dropRestoredLease(): Promise<void> {
    const { clients, holder } = this.parts;
    const { version, value } = await clients.kube.coordination.readLock();
    const isOurs = value?.holder.folder === holder?.folder && value?.holder.since === holder?.since;
    if (value && !isOurs) await clients.kube.coordination.writeLock(undefined, version);
  }

  /**
   * Shares the record and releases the locks. A failure is returned as a warning, since the next run shares the record
   * and a lock expires.
   */
  async release(): Promise<string | undefined> {
    const { clusterCopy, store, holder } = this.parts;
    const exists = store.record.identity !== undefined;
    const shares =
      holder !== undefined && exists && (this.hasSynced || (store.hasChanged && this.hostLocks !== undefined));
    const failure = shares ? await clusterCopy.flush().then(() => undefined, messageOf) : undefined;
    const lease = this.hasLease && exists ? this.lease : undefined;
    await Promise.allSettled([lease?.release(), this.hostLocks?.release()]);
    return (
      failure && `The cluster's copy of the record is out of date until the next run from this machine: ${failure}`
    );
  }

  private publishStep(): void {
    const [oldest] = this.running;
    const step = oldest && `${oldest.id} ${oldest.kind} ${oldest.name}`;
    this.parts.onStep?.(step);
    this.lease?.setStep(step);
    this.hostLocks?.setStep(step);
  }

  /** While etcd has an alarm no Lease can be written, by anybody. A plan then locks the masters instead. */
  private async acquireLease(): Promise<boolean> {
    try {
      await this.lease?.acquire(({ who, command }) =>
        this.parts.note(`${who} holds the lock, for "${command}". Checking whether that run is still alive.`),
      );
      return this.lease !== undefined;
    } catch (error) {
      if (ETCD_ALARMS.includes(problemOf(error).code)) return false;
      throw error;
    }
  }

  /** Returns whether the record was replaced. */
  private async syncRecord(): Promise<boolean> {
    const { clusterCopy, store, trust } = this.parts;
    this.hasLease ||= await this.acquireLease();
    const newer = await clusterCopy.fetch(trust);
    if (newer) await store.replaceWith(newer);
    this.hasSynced = true;
    return newer !== undefined;
  }
}
