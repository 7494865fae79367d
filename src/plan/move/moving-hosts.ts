import { advice, muster, type Text } from '../../model/advice.js';
import { isInMaintenance } from '../../model/downtime.js';
import type { Finding } from '../../model/status.js';
import { type Inventory, isWorking, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** The hosts whose move can go on. One that is to leave or to join again needs none. */
export function movingHosts({ request }: PlanInput, { entries }: Inventory): WorkingHost[] {
  return entries
    .filter(isWorking)
    .filter(({ recorded, facts }) => recorded.movedFrom && facts.ca !== undefined)
    .filter(({ wanted, recorded, address }) => wanted?.role === recorded.role && !request.rejoin?.includes(address));
}

/** Its files and certificates name the new address. */
export function hasNewFiles({ facts, recorded }: WorkingHost): boolean {
  return facts.marks?.address === recorded.nodeAddress;
}

export function describeMove({ name, recorded }: WorkingHost): string {
  return `${name} has moved from ${recorded.movedFrom?.at(-1)} to ${recorded.nodeAddress}`;
}

/** For a status. */
export function findMoved(input: PlanInput, inventory: Inventory): Finding[] {
  return movingHosts(input, inventory).map((entry) => ({
    host: entry.address,
    name: entry.name,
    code: 'moved',
    message: `${describeMove(entry)}, and the cluster has yet to follow.`,
    next: advice`Run: ${isInMaintenance(entry.recorded) ? muster('node move', entry.name, '--to', entry.address) : muster('apply')}`,
  }));
}

/** For hosts that SSH still finds where it did, as by a DNS name or on another network. */
export function lostAddressWarnings({ entries }: Inventory): Text[] {
  return entries
    .filter(isWorking)
    .filter(({ facts, recorded }) => facts.links && !facts.addresses.includes(recorded.nodeAddress))
    .map(
      ({ name, address, recorded }) =>
        advice`${name} no longer has its node address, ${recorded.nodeAddress}. If that has changed for good, run: ${muster('node move', name, '--to', address)}`,
    );
}
