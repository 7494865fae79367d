import type { Machine } from '../host/machine.js';
import type { Clock } from '../util/clock.js';
import { sortBy } from '../util/group.js';

/** A host whose files do not move for this long is no longer waited for. */
export const STALL_MS = 15_000;
const PAUSE_MS = 50;

/** A host that has the files. */
export interface Lender {
  readonly name: string;
  readonly address: string;
  readonly machine: Machine;
  /** From each path to its sum. */
  readonly sums: ReadonlyMap<string, string>;
  /** How many hosts may borrow from it at once. */
  readonly places: number;
}

/** One host's getting of the files. */
export interface Transfer {
  /** Without one, the files come from this machine. */
  readonly lender?: Lender;
  /** Has the other hosts wait this much longer for it. */
  extend(ms: number): void;
  end(): void;
}

/** The hosts that have one set of files. The first host gets them from this machine, and the others wait to borrow. */
export class Lenders {
  /** From each host to how many borrow from it now. */
  private readonly loans = new Map<Lender, number>();
  private readonly leaving = new Set<Lender>();
  private readonly underWay = new Set<{ until: number }>();
  private waiting = 0;
  private hasGivenUp = false;
  private markBegun?: () => void;

  /** Resolves when some host has begun to get the files. */
  readonly haveBegun = new Promise<void>((resolve) => (this.markBegun = resolve));

  constructor(private readonly clock: Clock) {}

  /** Waits for a lender for as long as one can be expected. */
  async begin(onWait: () => void): Promise<Transfer> {
    this.waiting++;
    // No await may come between the last look and the taking of a place.
    while (!this.freeLender && this.isOneExpected) {
      onWait();
      await this.clock.sleep(PAUSE_MS);
    }
    this.waiting--;

    const lender = this.freeLender;
    const transfer = { until: this.clock.now() + STALL_MS };
    this.underWay.add(transfer);
    this.markBegun?.();
    this.count(lender, 1);
    return {
      lender,
      extend: (ms) => (transfer.until = this.clock.now() + ms),
      end: () => {
        this.underWay.delete(transfer);
        this.count(lender, -1);
      },
    };
  }

  add(host: Lender): void {
    this.loans.set(host, 0);
  }

  /** For a host that is about to delete the files. It first serves those that are waiting now, as far as it can. */
  async withdraw(host: Lender): Promise<void> {
    while (this.waiting > 0 && this.freeLender) await this.clock.sleep(PAUSE_MS);
    this.leaving.add(host);
    while (this.loans.get(host) && this.isOneExpected) await this.clock.sleep(PAUSE_MS);
  }

  /** What stopped one loan, such as a firewall, would probably stop the others too. */
  giveUp(): void {
    this.hasGivenUp = true;
  }

  private get freeLender(): Lender | undefined {
    if (this.hasGivenUp) return undefined;
    const free = [...this.loans].filter(([host, loans]) => loans < host.places && !this.leaving.has(host));
    return sortBy(free, ([, loans]) => loans)[0]?.[0];
  }

  private get isOneExpected(): boolean {
    return !this.hasGivenUp && [...this.underWay].some(({ until }) => until > this.clock.now());
  }

  private count(lender: Lender | undefined, change: number): void {
    if (lender) this.loans.set(lender, (this.loans.get(lender) ?? 0) + change);
  }
}
