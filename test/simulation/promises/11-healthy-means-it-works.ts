import type { Role } from '../../../src/model/desired.js';
import { CONTROL_PLANE_PARTS } from '../../../src/model/rollout.js';
import type { Site } from '../model/site.js';
import type { PromiseCheck } from '../referee.js';

/** `converge` also requires the reverse: in the end, a cluster that works is called healthy. */
export const healthyMeansItWorks: PromiseCheck = {
  number: 11,
  name: 'healthy means that it works',
  check({ site, listed, run }, require) {
    return {
      status({ healthy }) {
        if (!healthy || run.hostLostAt !== undefined) return;
        const problem = findProblem(site, listed);
        require(!problem, `status says healthy, but ${problem}`);
      },
    };
  },
};

/** The hosts that should be in service: those that are listed, with a spare in the place of each that it stands in for. */
export function expectedHosts({ record }: Site, listed: ReadonlyMap<string, Role>) {
  const expected = new Map([...listed].filter(([, role]) => role !== 'spare'));
  for (const { address, role, phase, standsInFor } of record.hosts.values()) {
    if (!standsInFor || phase === 'tombstone') continue;
    expected.set(address, role);
    if (record.hosts.get(standsInFor)?.phase !== 'joined') expected.delete(standsInFor);
  }
  return expected;
}

export function findProblem(site: Site, listed: ReadonlyMap<string, Role>) {
  const { cluster } = site;
  if (!cluster?.isServed) return 'no write goes through';
  if (!cluster.schedules) return 'no scheduler runs';
  for (const address of expectedHosts(site, listed).keys()) {
    const host = site.at(address);
    const node = cluster.nodes.get(host.name);
    if (!node || !cluster.isInService(node)) return `${host.name} is not in service`;
    const down = host.isMaster && CONTROL_PLANE_PARTS.find((part) => !host.runs(part));
    if (down) return `${down} is down on ${host.name}`;
  }
  return undefined;
}
