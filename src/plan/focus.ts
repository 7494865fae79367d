import type { KubeadmDocuments } from '../model/desired.js';
import { ENDPOINT_NAME } from '../model/kubeadm.js';
import type { Situation } from './situation.js';
import { wantedHosts } from './wanted.js';

/** What a plan will need to have been observed, as far as the file and the record tell. */
export function focusOf(known: Omit<Situation, 'live'>): {
  addresses: string[];
  joining: Set<string>;
  workloads: boolean;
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
  return {
    addresses: [...new Set([...record.hosts.keys(), ...joining])],
    joining: new Set(joining),
    workloads:
      mayUpgrade(known) ||
      [...record.hosts.values()].some(
        ({ address, phase }) => phase !== 'tombstone' && inScope(address) && !staysAsItIs(address),
      ),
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
