import { formatEndpoint } from '../util/address.js';
import type { DesiredCluster } from './desired.js';
import { ENDPOINT_NAME } from './kubeadm.js';
import type { ClusterIdentity, RecordFields } from './record.js';

/** The program that runs on each worker and spreads its API requests over the masters. */
export type BalancerProgram = Readonly<
  | { kind: 'haproxy'; image: string }
  // sealos's balancer, which a cluster image brings. It answers at `vip`, on the worker alone.
  | { kind: 'lvscare'; image: string; vip: string }
>;

export type Balancer = BalancerProgram & { readonly masters: readonly string[] };

/** How the hosts reach the API: at a `host:port` that the operator manages, or through a balancer on each worker. */
export type ApiEndpoint = { readonly kind: 'external'; readonly address: string } | BalancerProgram;

/** The record decides for a cluster that exists, and the Clusterfile for a new one. */
export function apiEndpointOf(
  desired: DesiredCluster,
  { identity, images }: Pick<RecordFields, 'identity' | 'images'>,
): ApiEndpoint {
  const address = identity ? identity.endpoint : desired.controlPlaneEndpoint;
  return address === undefined ? balancerProgramOf(desired, { images }) : { kind: 'external', address };
}

/** The `host:port` that the hosts' kubeconfigs name. */
export function endpointOf(cluster: Pick<ClusterIdentity, 'endpoint' | 'endpointName' | 'apiPort'>): string {
  return cluster.endpoint ?? formatEndpoint(cluster.endpointName ?? ENDPOINT_NAME, cluster.apiPort);
}

export function balancerProgramOf(
  { settings }: DesiredCluster,
  { images }: Pick<RecordFields, 'images'>,
): BalancerProgram {
  if (images?.lvscare && !settings.balancerImageIsChosen) return { kind: 'lvscare', ...images.lvscare };
  return { kind: 'haproxy', image: settings.balancerImage };
}

/** What a worker is to run. With an external endpoint it runs nothing. */
export function balancerFor(endpoint: ApiEndpoint, masters: readonly string[]): Balancer | undefined {
  return endpoint.kind === 'external' ? undefined : { ...endpoint, masters };
}
