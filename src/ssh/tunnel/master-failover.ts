import { setTimeout as sleep } from 'node:timers/promises';
import { NoRoute } from '../../model/no-route.js';
import type { Shell, ShellOpener, SshTarget } from '../../model/shell.js';

export { NoRoute };

export interface Master extends SshTarget {
  readonly nodeAddress: string;
  /** Fingerprint of the CA that it must have. No other cluster may answer for ours, once we know which that is. */
  readonly ca: string | undefined;
}

/** The masters that may be asked, in tiers. One tier is tried only when the one before has failed. */
export type Masters = () => readonly (readonly Master[])[];

interface Choice<Route> {
  readonly address: string;
  readonly route: Route;
}

/** How long the first master that lets us in has to offer a route, before the others of its tier are asked too. */
const HEAD_START_MS = 400;

/** A way to a service through whichever master offers it first. No master is special. */
export class MasterFailover<Route> {
  private current?: Promise<Choice<Route>>;

  constructor(
    private readonly what: string,
    private readonly shells: ShellOpener,
    private readonly masters: Masters,
    private readonly open: (shell: Shell, master: Master) => Promise<Route>,
  ) {}

  /** A route on which `use` throws is dropped, and the next call looks for another. */
  async through<Result>(use: (route: Route) => Promise<Result>): Promise<Result> {
    const chosen = (this.current ??= this.choose());
    try {
      const { address, route } = await chosen;
      const stillMayBeAsked = this.masters().some((tier) => tier.some((master) => master.address === address));
      if (stillMayBeAsked) return await use(route);
    } catch (error) {
      if (this.current === chosen) this.current = undefined;
      throw error;
    }
    if (this.current === chosen) this.current = undefined;
    return this.through(use);
  }

  /** Leaves a master that is about to lose its service. */
  reset(): void {
    this.current = undefined;
  }

  private async choose(): Promise<Choice<Route>> {
    const causes: unknown[] = [];
    const tiers = this.masters();
    for (const tier of tiers) {
      try {
        return await this.chooseAmong(tier);
      } catch (error) {
        causes.push(...((error as AggregateError).errors as unknown[]));
      }
    }
    // A teammate's newer record may have brought other masters meanwhile.
    const asked = new Set(tiers.flat().map(({ address }) => address));
    if (this.masters().some((tier) => tier.some(({ address }) => !asked.has(address)))) return this.choose();
    throw new NoRoute(this.what, causes);
  }

  private chooseAmong(tier: readonly Master[]): Promise<Choice<Route>> {
    let headStart: Promise<Choice<Route> | undefined> | undefined;
    const attempt = async (master: Master): Promise<Choice<Route>> => {
      const shell = await this.shells.open(master);
      const first = headStart && (await headStart);
      if (first) return first;
      const choice = this.open(shell, master).then((route) => ({ address: master.address, route }));
      headStart ??= Promise.race([choice.catch(() => undefined), sleep(HEAD_START_MS, undefined, { ref: false })]);
      return choice;
    };
    return Promise.any(tier.map(attempt));
  }
}

export function isPermanentNoRoute(error: unknown): boolean {
  return error instanceof NoRoute && !error.isTransient;
}
