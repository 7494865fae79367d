import { heldBy, type Holder } from '../../model/lock-holder.js';
import { answered, type Live } from '../../model/observed.js';
import { messageOf, problemOf, Refusal } from '../../model/problem.js';
import { traitsOf } from '../../model/step-traits.js';
import type { Plan, Step } from '../../model/step.js';
import type { World } from '../../observe/clients.js';
import type { Targets } from '../../observe/ssh-targets.js';
import type { Ledger } from '../record-store.js';
import type { Mirror, Trust } from './cluster-copy.js';
import { HostLocks } from './host-locks.js';
import { ClusterLease } from './lease-lock.js';

export interface TeamParts {
  readonly world: World;
  readonly targets: Targets;
  readonly mirror: Mirror;
  readonly ledger: Ledger;
  /** Without one, the run only looks, and takes no lock. */
  readonly holder?: Holder;
  readonly trust?: Trust;
  readonly onStep?: (step: string) => void;
  readonly note: (text: string) => void;
}

/** Long enough for a working API on a busy master. One that is slower gets its second chance in `check`. */
const FIRST_CONTACT_MS = 5000;

/** What lets several operators share a cluster: they go by the newest record, and only one of them changes it. */
export class Team {
  private readonly lease?: ClusterLease;
  private hostLocks?: HostLocks;
  private hasLease = false;
  private hasJoined = false;

  constructor(private readonly parts: TeamParts) {
    const { world, holder, ledger, mirror } = parts;
    ledger.onChange = () => {
      if (this.hasLease || this.hostLocks) mirror.push();
    };
    this.lease = holder && new ClusterLease(world.kube.shared, world.clock, holder);
  }

  get wanted(): AbortSignal | undefined {
    return this.lease?.wanted;
  }

  /** Takes the lock and the newest record. With the API down, it goes on with the local one. */
  async join(): Promise<void> {
    const { world, ledger } = this.parts;
    if (!ledger.record.identity) return;
    const reached = world.kube.access().then(() => true);
    const isUp = await Promise.race([reached, world.clock.sleep(FIRST_CONTACT_MS)]).catch(() => false);
    if (!isUp) return;
    // An API server says that it is ready for some seconds after its etcd has lost the quorum.
    await this.catchUp().catch((error: unknown) => {
      if (error instanceof Refusal || problemOf(error).code.endsWith('-state')) throw error;
    });
  }

  /** After a look at the cluster, which may have found an API that `join` did not, or a lock on the hosts. */
  async check(live: Live): Promise<void> {
    const { holder } = this.parts;
    const holders = [...live.hosts.values()].flatMap((each) => (answered(each) ? (each.facts.lockedBy ?? []) : []));
    const rival = holder && holders.find(({ folder }) => folder !== holder.folder);
    if (rival) throw heldBy(rival);
    if (live.api && !this.hasJoined && (await this.catchUp())) {
      const message = 'A teammate has changed the cluster while we were looking at it.';
      throw new Refusal({ code: 'locked', message, next: 'Run the same command again.' });
    }
  }

  async prepareFor({ steps }: Plan, live: Live): Promise<void> {
    const { world, targets, ledger, holder } = this.parts;
    const isLeaseEnough = this.hasLease && steps.every((step) => traitsOf(step).api === undefined);
    if (!holder || this.hostLocks || steps.length === 0 || isLeaseEnough) return;
    const masters = [...ledger.record.hosts.values(), ...steps.map((step) => ({ ...step, address: step.host }))]
      .filter((host) => 'role' in host && host.role === 'master' && answered(live.hosts.get(host.address)))
      .map(({ address }) => address);
    this.hostLocks = new HostLocks((address) => world.reach(targets.of(address)), world.clock, holder);
    await this.hostLocks.acquire([...new Set(masters)]);
  }

  async mayStart({ id, kind, name }: Step): Promise<void> {
    const step = `${id} ${kind} ${name}`;
    this.parts.onStep?.(step);
    await (this.hostLocks ?? this.lease)?.ensure(step);
  }

  /** A restored etcd may have the Lease of the run that took the snapshot. A resumed restore has its own there. */
  async dropRestoredLease(): Promise<void> {
    const { world, holder } = this.parts;
    const { version, value } = await world.kube.shared.readLock();
    const isOurs = value?.holder.folder === holder?.folder && value?.holder.since === holder?.since;
    if (value && !isOurs) await world.kube.shared.writeLock(undefined, version);
  }

  /** Returns what could not be done. Neither is fatal: the next run shares the record, and a lock runs out. */
  async leave(): Promise<string | undefined> {
    const { mirror, ledger, holder } = this.parts;
    const exists = ledger.record.identity !== undefined;
    const shares =
      holder !== undefined && exists && (this.hasJoined || (ledger.hasChanged && this.hostLocks !== undefined));
    const failure = shares ? await mirror.flush().then(() => undefined, messageOf) : undefined;
    await Promise.allSettled([this.hasLease && exists && this.lease?.release(), this.hostLocks?.release()]);
    return failure && `The cluster's copy of the record is behind, until the next run from here: ${failure}`;
  }

  /** Returns whether the record was replaced. */
  private async catchUp(): Promise<boolean> {
    const { mirror, ledger, trust, note } = this.parts;
    if (!this.hasLease)
      await this.lease?.acquire(({ who, command }) =>
        note(`${who} holds the lock, for "${command}". Watching whether it is alive.`),
      );
    this.hasLease = this.lease !== undefined;
    const newer = await mirror.fetch(trust);
    if (newer) await ledger.adopt(newer);
    this.hasJoined = true;
    return newer !== undefined;
  }
}
