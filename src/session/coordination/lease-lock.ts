import { type Coordination, LEASE_SECONDS } from '../../kube/coordination.js';
import { heldBy, type LockHolder } from '../../model/lock-holder.js';
import { Refusal } from '../../model/problem.js';
import type { Clock } from '../../util/clock.js';

const LEASE_MS = LEASE_SECONDS * 1000;
const RENEW_MS = 2000;
const GIVE_WAY_MS = 30_000;

/** The cluster's lock. Only our own clock is trusted: a Lease has expired if it stays unchanged while we watch it. */
export class LeaseLock {
  private readonly asked = new AbortController();
  private holder: LockHolder;
  private version?: string;
  private renewedAt = -Infinity;
  private lastRenewal: Promise<unknown> = Promise.resolve();
  private takenBy?: LockHolder | 'nobody';
  private isReleased = false;

  constructor(
    private readonly coordination: Coordination,
    private readonly clock: Clock,
    holder: LockHolder,
  ) {
    this.holder = holder;
  }

  /** Fires when another run asks this one to give way. */
  get wanted(): AbortSignal {
    return this.asked.signal;
  }

  async acquire(onWait: (holder: LockHolder) => void): Promise<void> {
    const began = this.clock.now();
    let watched: { version?: string; since: number } | undefined;
    for (; ; await this.clock.sleep(300)) {
      const { version, value: current } = await this.coordination.readLock();
      const isRenewed = watched !== undefined && watched.version !== version;
      if (current && !watched && current.holder.folder !== this.holder.folder) onWait(current.holder);
      if (!watched || isRenewed) watched = { version, since: this.clock.now() };

      // We hold this state folder's lock, so a holder from the same folder must be dead.
      if (!current || current.holder.folder === this.holder.folder || this.clock.now() - watched.since > LEASE_MS) {
        if (await this.write(version)) return void this.keepRenewing();
      } else if (current.holder.givesWay && !this.holder.givesWay && this.clock.now() - began < GIVE_WAY_MS) {
        if (!current.isWanted) await this.coordination.writeLock({ ...current, isWanted: true }, version);
      } else if (isRenewed) {
        throw heldBy(current.holder);
      }
    }
  }

  /** Throws unless we hold the Lease. An old one is renewed first, in case this machine has been asleep. */
  async assertHeld(): Promise<void> {
    if (!this.takenBy && this.clock.now() - this.renewedAt > LEASE_MS / 2) await this.renew();
    if (!this.takenBy) return;
    const taker = this.takenBy === 'nobody' ? '' : ` to ${this.takenBy.who}, running "${this.takenBy.command}"`;
    throw new Refusal({
      code: 'lock-lost',
      message: `This run has lost the cluster's lock${taker}, and starts no more steps.`,
      next: 'Run the same command again.',
    });
  }

  setStep(step: string | undefined): void {
    this.holder = { ...this.holder, step };
  }

  async release(): Promise<void> {
    this.isReleased = true;
    await this.lastRenewal;
    if (this.takenBy || (await this.coordination.writeLock(undefined, this.version))) return;
    const { version, value } = await this.coordination.readLock();
    if (this.isOurs(value?.holder)) await this.coordination.writeLock(undefined, version);
  }

  private async keepRenewing(): Promise<void> {
    while (!this.isReleased && !this.takenBy) {
      const isAbandoned = await this.clock.sleep(RENEW_MS).then(
        () => false,
        () => true,
      );
      if (isAbandoned) return;
      // While the API is down nobody else can take the Lease either, so a failed renewal is simply retried.
      if (!this.isReleased) await this.renew().catch(() => undefined);
    }
  }

  private renew(): Promise<void> {
    const renewal = this.lastRenewal.then(async () => {
      while (!this.takenBy && !(await this.write(this.version))) {
        const { version, value } = await this.coordination.readLock();
        if (!this.isOurs(value?.holder)) this.takenBy = value?.holder ?? 'nobody';
        if (value?.isWanted && this.holder.givesWay) this.asked.abort();
        this.version = version;
      }
    });
    this.lastRenewal = renewal.catch(() => undefined);
    return renewal;
  }

  private async write(version: string | undefined): Promise<boolean> {
    const sent = this.clock.now();
    const written = await this.coordination.writeLock({ holder: this.holder }, version);
    if (written !== undefined) [this.version, this.renewedAt] = [written, sent];
    return written !== undefined;
  }

  private isOurs(holder: LockHolder | undefined): boolean {
    return holder?.folder === this.holder.folder && holder.since === this.holder.since;
  }
}
