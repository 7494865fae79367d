import type { Observed } from '../../model/observed.js';
import type { MatchedHost } from '../inventory/match-hosts.js';

/** Its API server is ready. Where that was not asked, its etcd member must at least not be known to be down. */
export function answersRequests({ address, access, member }: MatchedHost, { readyApiServers }: Observed): boolean {
  return access === 'logged-in' && (readyApiServers?.includes(address) ?? member?.healthy !== false);
}

/**
 * The masters that will be left as a plan goes on, at three levels of health. The last one at any level stays. With m1
 * NotReady and m2 ready, m2 is the last that is ready, so only m1 may go. With both NotReady and only m2's API server
 * ready, m2 is the last that answers. With neither answering, the last that we can log in to stays.
 */
export class WorkingMasters {
  private readonly reachable: Set<string>;
  private readonly levels: readonly Set<string>[];

  constructor(masters: readonly MatchedHost[], observed: Observed) {
    const answering = masters.filter((entry) => answersRequests(entry, observed));
    const ready = answering.filter(({ node }) => node?.ready || node?.lacksNetwork);
    const addresses = (entries: readonly MatchedHost[]): Set<string> => new Set(entries.map(({ address }) => address));
    this.reachable = addresses(masters.filter(({ access }) => access === 'logged-in'));
    this.levels = [this.reachable, addresses(answering), addresses(ready)];
  }

  has(address: string): boolean {
    return this.reachable.has(address);
  }

  isLast(address: string): boolean {
    return this.levels.some((level) => level.size === 1 && level.has(address));
  }

  add(address: string): void {
    for (const level of this.levels) level.add(address);
  }

  delete(address: string): void {
    for (const level of this.levels) level.delete(address);
  }
}
