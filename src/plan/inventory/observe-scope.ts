import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import type { ObserveScope } from '../../model/observed.js';
import { isInScope } from '../../model/plan-request.js';
import { softwareSourceOf } from '../../model/software-source.js';
import type { PlanInput } from '../plan-input.js';
import { endpointsToTry } from '../preflight/reachability.js';
import { matchHosts } from './match-hosts.js';
import { wantedHosts } from './wanted-hosts.js';

/** What must be observed for a plan, as far as the Clusterfile and the record tell. */
export function observeScopeFor(known: Omit<PlanInput, 'observed'>): ObserveScope {
  const { desired, record, request } = known;
  const wanted = wantedHosts(known);
  const inScope = (address: string): boolean => isInScope(request, address);
  const mayRejoin = (address: string): boolean =>
    [request.rejoin, request.acceptedKeys].some((hosts) => hosts?.includes(address));
  const staysAsItIs = (address: string): boolean => {
    const recorded = record.hosts.get(address);
    return recorded?.phase === 'joined' && recorded.role === wanted.get(address)?.role && !mayRejoin(address);
  };
  const joining = [...wanted.keys()].filter((address) => inScope(address) && !staysAsItIs(address));
  const leaving = [...record.hosts.values()].filter(
    ({ address, phase }) => phase !== 'tombstone' && inScope(address) && !staysAsItIs(address),
  );
  return {
    addresses: [...new Set([...record.hosts.keys(), ...joining])],
    joining: new Set(joining),
    endpoints: new Map(joining.map((address) => [address, endpointsToTry(known, wanted.get(address)?.role)])),
    workloads: mayUpgrade(known) || leaving.length > 0,
    apiServers: leaving.some(({ role }) => role === 'master'),
    documents: desired.kubeadm,
    names: [record.identity?.endpointName ?? ENDPOINT_NAME, ...(record.registry ? [record.registry.domain] : [])],
  };
}

function mayUpgrade({ desired, record: { identity, images }, request }: Omit<PlanInput, 'observed'>): boolean {
  if (!identity || request.kind !== 'clusterfile') return false;
  return images?.rootfs
    ? !desired.images.includes(images.rootfs.reference)
    : (softwareSourceOf(desired, undefined).version ?? identity.version) !== identity.version;
}

/** The Nodes of the hosts that may go without a drain. Only watching a lease tells whether its kubelet still runs. */
export function leasesToWatch(input: PlanInput): string[] {
  const { force = [], acceptedKeys: accepted = [] } = input.request;
  return matchHosts(input)
    .entries.filter(
      ({ address, recorded }) => force.includes(address) || accepted.includes(address) || recorded?.phase === 'forcing',
    )
    .filter(({ access, facts }) => access !== 'logged-in' || facts?.kubernetesFiles.length === 0)
    .flatMap(({ node }) => node?.name ?? []);
}
