import type { Machine } from '../../host/machine.js';
import { heldBy, type LockHolder } from '../../model/lock-holder.js';
import type { Clock } from '../../util/clock.js';

const RENEW_MS = 5000;

/** The lock for work that cannot use the API: a file on each master, which other runs see when they observe it. */
export class HostLocks {
  private readonly held: string[] = [];
  private holder: LockHolder;
  private takenBy?: LockHolder;
  private renewedAt = 0;
  private lastRenewal: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly connect: (address: string) => Promise<Machine>,
    private readonly clock: Clock,
    holder: LockHolder,
  ) {
    this.holder = holder;
  }

  /** Locks the hosts in sorted order, so that one of two simultaneous runs gets them all. */
  async acquire(addresses: readonly string[]): Promise<void> {
    for (const address of [...addresses].sort()) {
      const otherHolder = await (await this.connect(address)).lock(this.holder, 'take');
      if (otherHolder) throw heldBy(otherHolder);
      this.held.push(address);
    }
    this.renewedAt = this.clock.now();
    void this.keepRenewing();
  }

  async assertHeld(): Promise<void> {
    if (this.clock.now() - this.renewedAt > 3 * RENEW_MS) await this.renew();
    if (this.takenBy) throw heldBy(this.takenBy);
  }

  setStep(step: string | undefined): void {
    this.holder = { ...this.holder, step };
  }

  async release(): Promise<void> {
    const held = this.held.splice(0);
    await this.lastRenewal;
    await this.onEach(held, 'release');
  }

  private async keepRenewing(): Promise<void> {
    while (this.held.length > 0) {
      const isAbandoned = await this.clock.sleep(RENEW_MS).then(
        () => false,
        () => true,
      );
      if (isAbandoned) return;
      await this.renew();
    }
  }

  private async renew(): Promise<void> {
    this.lastRenewal = this.onEach(this.held, 'take');
    await this.lastRenewal;
    this.renewedAt = this.clock.now();
  }

  /** Errors are ignored, because nobody else can lock a dead host either. */
  private async onEach(addresses: readonly string[], action: 'take' | 'release'): Promise<void> {
    await Promise.allSettled(
      addresses.map(async (address) => {
        const otherHolder = await (await this.connect(address)).lock(this.holder, action);
        this.takenBy ??= otherHolder;
      }),
    );
  }
}
