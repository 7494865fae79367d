import type { KubeadmDocuments } from '../../model/desired.js';
import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import type { Situation } from '../plan-input.js';
import { callRoll } from './match-hosts.js';
import { wantedHosts } from './wanted-hosts.js';

/** What a plan will need to have been observed, as far as the file and the record tell. */
export function focusOf(known: Omit<Situation, 'live'>): {
  addresses: string[];
  joining: Set<string>;
  workloads: boolean;
  apiServers: boolean;
  documents: KubeadmDocuments;
  names: string[];
} {
  const { desired, record, request } = known;
  const wanted = wantedHosts(known);
  const inScope = (address: string): boolean => request.only?.includes(address) ?? true;
  const isRenewed = (address: string): boolean =>
    [request.rejoin, request.accepted].some((hosts) => hosts?.includes(address));
  const staysAsItIs = (address: string): boolean => {
    const recorded = record.hosts.get(address);
    return recorded?.phase === 'joined' && recorded.role === wanted.get(address)?.role && !isRenewed(address);
  };
  const joining = [...wanted.keys()].filter((address) => inScope(address) && !staysAsItIs(address));
  const leaving = [...record.hosts.values()].filter(
    ({ address, phase }) => phase !== 'tombstone' && inScope(address) && !staysAsItIs(address),
  );
  return {
    addresses: [...new Set([...record.hosts.keys(), ...joining])],
    joining: new Set(joining),
    workloads: mayUpgrade(known) || leaving.length > 0,
    apiServers: leaving.some(({ role }) => role === 'master'),
    documents: desired.kubeadm,
    names: [record.identity?.endpointName ?? ENDPOINT_NAME, ...(record.registry ? [record.registry.domain] : [])],
  };
}

function mayUpgrade({ desired, record: { identity, images }, request }: Omit<Situation, 'live'>): boolean {
  if (!identity || request.only) return false;
  return images?.rootfs
    ? !desired.images.includes(images.rootfs.reference)
    : (desired.kubernetesVersion ?? identity.version) !== identity.version;
}

/** The Nodes of the hosts that may go without a drain. Only watching a lease tells whether its kubelet still runs. */
export function leasesToWatch(situation: Situation): string[] {
  const { force = [], accepted = [] } = situation.request;
  return callRoll(situation)
    .entries.filter(
      ({ address, recorded }) => force.includes(address) || accepted.includes(address) || recorded?.phase === 'forcing',
    )
    .filter(({ presence, facts }) => presence !== 'here' || facts?.traces.length === 0)
    .flatMap(({ node }) => node?.name ?? []);
}
