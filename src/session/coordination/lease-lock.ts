import { LEASE_SECONDS, type Shared } from '../../kube/coordination.js';
import { heldBy, type Holder } from '../../model/lock-holder.js';
import { Refusal } from '../../model/problem.js';
import type { Clock } from '../../util/clock.js';

const LEASE_MS = LEASE_SECONDS * 1000;
const RENEW_MS = 2000;
const GIVE_WAY_MS = 30_000;

/** The cluster's one lock. No clock but our own is trusted: a Lease runs out by staying unchanged while we watch. */
export class ClusterLease {
  private readonly asked = new AbortController();
  private holder: Holder;
  private version?: string;
  private renewedAt = -Infinity;
  private renewing: Promise<unknown> = Promise.resolve();
  private usurper?: Holder | 'nobody';
  private isReleased = false;

  constructor(
    private readonly shared: Shared,
    private readonly clock: Clock,
    holder: Holder,
  ) {
    this.holder = holder;
  }

  /** Fires when a holder that gives way is asked to. */
  get wanted(): AbortSignal {
    return this.asked.signal;
  }

  async acquire(onWait: (holder: Holder) => void): Promise<void> {
    const began = this.clock.now();
    let watched: { version?: string; since: number } | undefined;
    for (; ; await this.clock.sleep(300)) {
      const { version, value: rival } = await this.shared.readLock();
      const isRenewed = watched !== undefined && watched.version !== version;
      if (rival && !watched && rival.holder.folder !== this.holder.folder) onWait(rival.holder);
      if (!watched || isRenewed) watched = { version, since: this.clock.now() };

      // We hold this folder's own lock, so a holder from the same folder is dead.
      if (!rival || rival.holder.folder === this.holder.folder || this.clock.now() - watched.since > LEASE_MS) {
        if (await this.write(version)) return void this.keepRenewing();
      } else if (rival.holder.givesWay && !this.holder.givesWay && this.clock.now() - began < GIVE_WAY_MS) {
        if (!rival.isWanted) await this.shared.writeLock({ ...rival, isWanted: true }, version);
      } else if (isRenewed) {
        throw heldBy(rival.holder);
      }
    }
  }

  /** Throws unless the Lease is ours, and will be for long enough. A process that has been asleep finds out here. */
  async ensure(step: string): Promise<void> {
    this.holder = { ...this.holder, step };
    if (!this.usurper && this.clock.now() - this.renewedAt > LEASE_MS / 2) await this.renew();
    if (!this.usurper) return;
    const taker = this.usurper === 'nobody' ? '' : ` to ${this.usurper.who}, running "${this.usurper.command}"`;
    throw new Refusal({
      code: 'lock-lost',
      message: `This run has lost the cluster's lock${taker}, and starts no more steps.`,
      next: 'Run the same command again.',
    });
  }

  async release(): Promise<void> {
    this.isReleased = true;
    await this.renewing;
    if (this.usurper || (await this.shared.writeLock(undefined, this.version))) return;
    const { version, value } = await this.shared.readLock();
    if (this.isOurs(value?.holder)) await this.shared.writeLock(undefined, version);
  }

  private async keepRenewing(): Promise<void> {
    while (!this.isReleased && !this.usurper) {
      const isAbandoned = await this.clock.sleep(RENEW_MS).then(
        () => false,
        () => true,
      );
      if (isAbandoned) return;
      // While the API is away nobody else can take the Lease either, so a failed renewal is only tried again.
      if (!this.isReleased) await this.renew().catch(() => undefined);
    }
  }

  private renew(): Promise<void> {
    const renewal = this.renewing.then(async () => {
      while (!this.usurper && !(await this.write(this.version))) {
        const { version, value } = await this.shared.readLock();
        if (!this.isOurs(value?.holder)) this.usurper = value?.holder ?? 'nobody';
        if (value?.isWanted && this.holder.givesWay) this.asked.abort();
        this.version = version;
      }
    });
    this.renewing = renewal.catch(() => undefined);
    return renewal;
  }

  private async write(version: string | undefined): Promise<boolean> {
    const sent = this.clock.now();
    const written = await this.shared.writeLock({ holder: this.holder }, version);
    if (written !== undefined) [this.version, this.renewedAt] = [written, sent];
    return written !== undefined;
  }

  private isOurs(holder: Holder | undefined): boolean {
    return holder?.folder === this.holder.folder && holder.since === this.holder.since;
  }
}
