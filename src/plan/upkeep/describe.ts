import { advice, formatText, muster, type Text } from '../../model/advice.js';
import { isInMaintenance, isRebootDue } from '../../model/downtime.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';
import { groupBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { PlanBuilder } from '../builder.js';
import { endMaintenanceCommand } from '../inventory/explain.js';

export interface UpkeepNote {
  /** Follows the host's name, or stands beside it. */
  readonly note: string;
  readonly next: Text;
}

/** What the record says of a maintenance or a reboot that has not ended. */
export function describeUpkeep(host: HostRecord): UpkeepNote | undefined {
  const { address, phase, cordonedFor } = host;
  if (isInMaintenance(host)) {
    const { who, at } = host.maintenance;
    return { note: `in maintenance since ${at}, by ${who}`, next: endMaintenanceCommand(host) };
  }
  if (isRebootDue(host)) {
    const { who, at, named, begun } = host.reboot;
    const again = muster('node reboot', ...(named.length > 0 ? named : ['--all']));
    const stage = begun ? 'told to reboot' : 'due for a reboot';
    return {
      note: `${stage} in the run that ${who} began at ${at}`,
      next: advice`${again} with the same flags, or to call it off: ${muster('abort')}`,
    };
  }
  if (phase !== 'joined' || cordonedFor !== 'maintenance') return undefined;
  const next = advice`${muster('node maintenance', address)}, or to undo: ${endMaintenanceCommand(host)}`;
  return { note: 'not in maintenance, but still cordoned for it', next };
}

/** Hosts of which the same is to be said share one warning. */
export function warnOfUpkeep({ hosts }: ClusterRecord, builder: PlanBuilder): void {
  const described = [...hosts.values()].flatMap((host) => {
    const upkeep = describeUpkeep(host);
    return upkeep ? [{ name: host.name, ...upkeep }] : [];
  });
  for (const [first, ...rest] of groupBy(described, ({ note, next }) => note + formatText(next)).values()) {
    if (!first) continue;
    const names = formatList([first, ...rest].map(({ name }) => name));
    builder.warn(advice`${names} ${rest.length > 0 ? 'are' : 'is'} ${first.note}. Next: ${first.next}`);
  }
}
