import { OperatorError } from '../model/problem.js';
import { parseEndpoint } from '../util/address.js';
import { formatList } from '../util/words.js';
import type { LoadedCluster } from './context.js';

type Roster = Pick<LoadedCluster, 'record' | 'desired'>;

/** HOST on the command line is an address, `address:port` or a Node name. */
export function findAddress(host: string, { record, desired }: Roster): string | undefined {
  const text = parseEndpoint(host)?.address ?? host;
  if (record.hosts.has(text) || desired.hosts.some(({ address }) => address === text)) return text;
  const named = [...record.hosts.values()].filter(({ name, nodeAddress }) => name === text || nodeAddress === text);
  // A tombstone may share its node address, or without a fence its name, with a member.
  const recorded = named.find(({ phase }) => phase !== 'tombstone') ?? named[0];
  return (recorded ?? record.withdrawn?.find(({ name, address }) => name === text || address === text))?.address;
}

export function addressOf(host: string, roster: Roster): string {
  const address = findAddress(host, roster);
  if (address === undefined) throw unknownHost(host, roster);
  return address;
}

export function addressesOf(hosts: readonly string[], roster: Roster): string[] {
  return [...new Set(hosts.map((host) => addressOf(host, roster)))];
}

export function unknownHost(host: string, { record }: Roster): OperatorError {
  const cluster = [...record.hosts.values()].map(({ name, address }) => `${name} (${address})`);
  return new OperatorError({
    code: 'unknown-host',
    message: `${host} is not a host of ${record.name}.`,
    next: cluster.length > 0 ? `On record: ${formatList(cluster, 10)}.` : 'No host is on record.',
  });
}
