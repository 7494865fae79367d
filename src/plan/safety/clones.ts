import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord, HostRecord } from '../../model/record.js';

/** The names of the other recorded hosts that a host key and a machine ID cannot tell from this one. */
export function findClones({ name, machineId }: HostRecord, { hosts }: ClusterRecord): string[] {
  return [...hosts.values()].flatMap((other) =>
    other.machineId === machineId && other.name !== name ? other.name : [],
  );
}

/** Refuses a machine that has this host's key and machine ID, but the name of one of its clones. */
export function checkNotClone(
  host: HostRecord,
  facts: HostFacts | undefined,
  record: ClusterRecord,
): Problem | undefined {
  const ownName = facts?.nodeName ?? facts?.hostname.toLowerCase() ?? host.name;
  if (ownName === host.name || !findClones(host, record).includes(ownName)) return undefined;
  return {
    code: 'another-machine',
    message: `The machine at ${host.address} is not ${host.name} but ${ownName}, which has the same machine ID, so it is not wiped.`,
    next: `Give ${host.name} and ${ownName} their recorded addresses back, and run the same command again.`,
  };
}
