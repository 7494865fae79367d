import { advice, muster, type Text } from '../../model/advice.js';
import { isInMaintenance } from '../../model/downtime.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import { parseEndpoint } from '../../util/address.js';
import { formatList } from '../../util/words.js';
import { endMaintenanceCommand } from '../inventory/explain.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { Dependence } from '../safety/absence.js';

/** Only a host that has joined, and that no other work has left halfway, may be taken down. */
export function checkSettled({ name, recorded, node }: MatchedHost): Problem | undefined {
  const next = advice`For what to do, run: ${muster('status')}`;
  if (!recorded || recorded.phase === 'tombstone')
    return { code: 'not-joined', message: `${name} is not in the cluster.`, next };
  if (recorded.phase !== 'joined' || recorded.upgrading) {
    const work = recorded.phase === 'joining' ? 'join' : recorded.phase === 'joined' ? 'upgrade' : 'removal';
    return { code: 'unfinished', message: `The ${work} of ${name} is not finished.`, next };
  }
  return node ? undefined : { code: 'orphan', message: `${name} is an orphan: its Node has gone.`, next };
}

export function cannotDoWithout(names: readonly string[], { why, missing }: Dependence): Problem {
  const message = `Without ${formatList(names)}, ${why}. No flag overrides this.`;
  return { code: why.startsWith('etcd') ? 'would-lose-quorum' : 'would-stop-api', message, next: adviseOn(missing) };
}

function adviseOn(missing: readonly HostRecord[]): Text {
  const resting = missing.find(isInMaintenance);
  if (resting) return advice`First finish the work on ${resting.name}, and run: ${endMaintenanceCommand(resting)}`;
  if (missing.length > 0) return advice`First repair the other masters. See: ${muster('status')}`;
  return advice`Add masters, or take fewer at a time. To restart one despite the outage, run: ${muster('node reboot', 'HOST')}`;
}

/** What the cluster has on this host alone. */
export function listSingleDuties({ address, name, nodeAddress }: HostRecord, record: ClusterRecord): string[] {
  const endpoint = parseEndpoint(record.identity?.endpoint ?? '')?.address ?? '';
  return [
    [address, nodeAddress, name].includes(endpoint) &&
      `${name} is the cluster's endpoint, so no other host reaches the API while it is down.`,
    record.registry?.address === address && `${name} runs the registry, so no host pulls from that while it is down.`,
  ].filter((each) => each !== false);
}
