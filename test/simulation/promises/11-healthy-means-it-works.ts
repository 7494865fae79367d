import type { Role } from '../../../src/model/desired.js';
import { CONTROL_PLANE_PARTS } from '../../../src/model/rollout.js';
import type { Site } from '../model/site.js';
import type { Promised } from '../referee.js';

/** `settle` also requires the reverse of a cluster that has come to rest. */
export const healthyMeansItWorks: Promised = {
  number: 11,
  name: 'healthy means that it works',
  check({ site, listed, run }, require) {
    return {
      status({ healthy }) {
        if (!healthy || run.upsetAt !== undefined) return;
        const fault = findFault(site, listed);
        require(!fault, `status says healthy, but ${fault}`);
      },
    };
  },
};

/** The hosts that should be in service: those that are listed, with a spare in the place of each that it stands in for. */
export function rosterOf({ record }: Site, listed: ReadonlyMap<string, Role>) {
  const roster = new Map([...listed].filter(([, role]) => role !== 'spare'));
  for (const { address, role, phase, standsInFor } of record.hosts.values()) {
    if (!standsInFor || phase === 'tombstone') continue;
    roster.set(address, role);
    if (record.hosts.get(standsInFor)?.phase !== 'joined') roster.delete(standsInFor);
  }
  return roster;
}

export function findFault(site: Site, listed: ReadonlyMap<string, Role>) {
  const { cluster } = site;
  if (!cluster?.isServed) return 'no write goes through';
  if (!cluster.schedules) return 'no scheduler runs';
  for (const address of rosterOf(site, listed).keys()) {
    const host = site.at(address);
    const node = cluster.nodes.get(host.name);
    if (!node || !cluster.isInService(node)) return `${host.name} is not in service`;
    const down = host.isMaster && CONTROL_PLANE_PARTS.find((part) => !host.runs(part));
    if (down) return `${down} is down on ${host.name}`;
  }
  return undefined;
}
