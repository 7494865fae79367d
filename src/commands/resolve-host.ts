import { OperatorError } from '../model/problem.js';
import { parseEndpoint } from '../util/address.js';
import { formatList } from '../util/words.js';
import type { LoadedCluster } from './context.js';

type HostSources = Pick<LoadedCluster, 'record' | 'desired'>;

/** HOST on the command line is an address, `address:port` or a Node name. */
export function findAddress(host: string, { record, desired }: HostSources): string | undefined {
  const text = parseEndpoint(host)?.address ?? host;
  if (record.hosts.has(text) || desired.hosts.some(({ address }) => address === text)) return text;
  const named = [...record.hosts.values()].filter(({ name, nodeAddress }) => name === text || nodeAddress === text);
  // A host that was forced out may have the same node address or name as one that has joined since.
  const recorded = named.find(({ phase }) => phase !== 'tombstone') ?? named[0];
  const gone = [...(record.rebuilds ?? []), ...(record.withdrawn ?? [])];
  return (recorded ?? gone.find(({ name, address }) => name === text || address === text))?.address;
}

export function resolveHost(host: string, sources: HostSources): string {
  const address = findAddress(host, sources);
  if (address === undefined) throw unknownHost(host, sources);
  return address;
}

export function resolveHosts(hosts: readonly string[], sources: HostSources): string[] {
  return [...new Set(hosts.map((host) => resolveHost(host, sources)))];
}

export function unknownHost(host: string, { record }: HostSources): OperatorError {
  const cluster = [...record.hosts.values()].map(({ name, address }) => `${name} (${address})`);
  return new OperatorError({
    code: 'unknown-host',
    message: `${host} is not a host of ${record.name}.`,
    next: cluster.length > 0 ? `On record: ${formatList(cluster, 10)}.` : 'No host is on record.',
  });
}
