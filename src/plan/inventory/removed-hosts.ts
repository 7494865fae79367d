import { advice, muster } from '../../model/advice.js';
import type { Problem } from '../../model/problem.js';
import type { RemovedHost } from '../../model/record.js';
import type { PlanInput } from '../plan-input.js';

/** Hosts that `node remove` took out and that this file still lists. Once an entry has gone, it may come back. */
export function removedButStillListed({ desired, record, request }: PlanInput): RemovedHost[] {
  if (!record.withdrawn?.length) return [];
  const listed = new Set(desired.hosts.map(({ address }) => address));
  return record.withdrawn.filter(
    ({ address, editedFile }) =>
      listed.has(address) &&
      !request.rejoin?.includes(address) &&
      (editedFile === undefined || editedFile !== request.file),
  );
}

export function stillListed({ name, address }: RemovedHost): Problem {
  return {
    code: 'removed-but-listed',
    message: `${name} was taken out by "node remove", but this Clusterfile still lists it.`,
    next: advice`Delete its entry. To have it back instead, run: ${muster('apply', '--rejoin', address)}`,
  };
}
