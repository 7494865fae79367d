import type { Machine } from '../../host/machine.js';
import { heldBy, type LockHolder } from '../../model/lock-holder.js';
import type { Clock } from '../../util/clock.js';

const RENEW_MS = 5000;

/** The lock for work that has no API: a file on each master, which every other run sees when it looks at them. */
export class HostLocks {
  private readonly held: string[] = [];
  private holder: LockHolder;
  private usurper?: LockHolder;
  private renewedAt = 0;
  private renewalSeen: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly reach: (address: string) => Promise<Machine>,
    private readonly clock: Clock,
    holder: LockHolder,
  ) {
    this.holder = holder;
  }

  /** Always in the same order, so that of two runs that begin together one gets them all. */
  async acquire(addresses: readonly string[]): Promise<void> {
    for (const address of [...addresses].sort()) {
      const otherHolder = await (await this.reach(address)).lock(this.holder, 'take');
      if (otherHolder) throw heldBy(otherHolder);
      this.held.push(address);
    }
    this.renewedAt = this.clock.now();
    void this.keepRenewing();
  }

  async assertHeld(): Promise<void> {
    if (this.clock.now() - this.renewedAt > 3 * RENEW_MS) await this.renew();
    if (this.usurper) throw heldBy(this.usurper);
  }

  setStep(step: string | undefined): void {
    this.holder = { ...this.holder, step };
  }

  async release(): Promise<void> {
    const held = this.held.splice(0);
    await this.renewalSeen;
    await this.onEach(held, 'release');
  }

  private async keepRenewing(): Promise<void> {
    while (
      this.held.length > 0 &&
      (await this.clock.sleep(RENEW_MS).then(
        () => true,
        () => false,
      ))
    )
      await this.renew();
  }

  private async renew(): Promise<void> {
    this.renewalSeen = this.onEach(this.held, 'take');
    await this.renewalSeen;
    this.renewedAt = this.clock.now();
  }

  /** A host that has died meanwhile can be locked by nobody else either. */
  private async onEach(addresses: readonly string[], action: 'take' | 'release'): Promise<void> {
    await Promise.allSettled(
      addresses.map(async (address) => {
        const otherHolder = await (await this.reach(address)).lock(this.holder, action);
        this.usurper ??= otherHolder;
      }),
    );
  }
}
