import { advice, muster } from '../../model/advice.js';
import type { HostRecord } from '../../model/record.js';
import type { Finding } from '../../model/status.js';
import { parseEndpoint } from '../../util/address.js';
import { wantedHosts } from '../inventory/wanted-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** The Clusterfile's endpoint. Without one, or with an imported cluster's own name for it, muster manages the name. */
export function wantedEndpoint({ desired: { controlPlaneEndpoint }, record }: PlanInput): string | undefined {
  return hostOf(controlPlaneEndpoint) === record.identity?.endpointName ? undefined : controlPlaneEndpoint;
}

/** An imported cluster's file may never have matched it, so a difference alone changes nothing. */
export function changesEndpoint(input: PlanInput): boolean {
  const { desired, record } = input;
  const { identity, applied, endpointChange } = record;
  if (!identity || endpointChange) return endpointChange !== undefined;
  if (wantedEndpoint(input) === identity.endpoint) return false;
  return applied?.controlPlaneEndpoint !== desired.controlPlaneEndpoint || isEndpointGone(input) || isInTheWay(input);
}

/** The endpoint is an address that a master no longer has. */
export function isEndpointGone({ record: { identity, hosts } }: PlanInput): boolean {
  return [...hosts.values()].some(({ movedFrom }) => movedFrom?.includes(hostOf(identity?.endpoint) ?? ''));
}

export function isEndpoint({ address, nodeAddress, name }: HostRecord, endpoint: string | undefined): boolean {
  return [address, nodeAddress, name].includes(hostOf(endpoint) ?? '');
}

export function hostOf(endpoint: string | undefined): string | undefined {
  return parseEndpoint(endpoint ?? '')?.address;
}

/** For a status. */
export function findEndpointChange({ record }: PlanInput): Finding[] {
  const message = "A change of the API's endpoint has begun, and is not finished.";
  const next = advice`Run: ${muster('apply')}`;
  return record.endpointChange ? [{ wholeCluster: true, code: 'unfinished', message, next }] : [];
}

/**
 * Given no endpoint, kubeadm takes the first master's address, and the Clusterfile has no line to delete. That endpoint
 * goes when masters are to join, which kubeadm would refuse, or when that master is to leave.
 */
function isInTheWay(input: PlanInput): boolean {
  const { desired, record } = input;
  const master = [...record.hosts.values()].find(
    (host) => host.role === 'master' && isEndpoint(host, record.identity?.endpoint),
  );
  if (!master || desired.controlPlaneEndpoint !== undefined) return false;
  const wanted = [...wantedHosts(input)].flatMap(([address, { role }]) => (role === 'master' ? address : []));
  return !wanted.includes(master.address) || wanted.some((address) => record.hosts.get(address)?.role !== 'master');
}
