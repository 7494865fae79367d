import { isIP } from 'node:net';
import type { DesiredCluster } from '../../model/desired.js';
import type { ApiVip } from '../../model/settings.js';
import { inSubnet, parseEndpoint } from '../../util/address.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { format, located, type Read, record } from '../yaml/shape.js';

/** Unspecified, loopback, link-local, multicast and reserved addresses. */
const UNUSABLE = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3', '::/127', 'fe80::/10', 'ff00::/8'];

export const apiVipShape = located(
  record(
    {
      address: located(format('an IP address that a host could have, with no port or prefix', parseVipAddress)),
      interface: format('the name of a network interface, such as eth0', (name) => /^\w[\w.-]{0,14}$/.exec(name)?.[0]),
    },
    { unknownKeys: 'error', synonyms: { ip: 'address', vip: 'address', device: 'interface' } },
  ),
);

export type ClusterAddresses = Pick<DesiredCluster, 'hosts' | 'controlPlaneEndpoint' | 'kubeadm'>;

export function parseVipAddress(written: string): string | undefined {
  const address = isIP(written) ? parseEndpoint(written)?.address : undefined;
  return address && !UNUSABLE.some((range) => inSubnet(address, range)) ? address : undefined;
}

export function readApiVip(
  apiVip: Read<typeof apiVipShape>,
  cluster: ClusterAddresses,
  report: Diagnostics,
): ApiVip | undefined {
  const { address, interface: device } = apiVip.value;
  if (!address) {
    return report.errorCount > 0 ? undefined : report.error(apiVip, "apiVip needs an address on the masters' subnet.");
  }
  const conflict = findConflict(address.value, cluster);
  if (conflict) report.error(address, conflict);
  return { address: address.value, ...(device && { interface: device }) };
}

function findConflict(address: string, { hosts, controlPlaneEndpoint, kubeadm }: ClusterAddresses): string | undefined {
  if (hosts.some((host) => host.address === address))
    return `${address} is a host's address. apiVip needs one that no machine has.`;
  if (parseEndpoint(controlPlaneEndpoint ?? '')?.address === address)
    return `${address} cannot be controlPlaneEndpoint too, because it comes up only after the API. Leave controlPlaneEndpoint out: each host then has its own way to the API.`;
  const { extraArgs = [] } = (kubeadm.cluster.apiServer ?? {}) as { extraArgs?: { name: string; value: string }[] };
  const bound = extraArgs.findLast(({ name }) => name === 'bind-address')?.value ?? '0.0.0.0';
  if (!['0.0.0.0', '::'].includes(bound))
    return `The API servers would not answer at ${address}, because their bind-address is ${bound}.`;
  const networking = (kubeadm.cluster.networking ?? {}) as { podSubnet?: string; serviceSubnet?: string };
  const taken = (['podSubnet', 'serviceSubnet'] as const).find((key) =>
    networking[key]?.split(',').some((cidr) => inSubnet(address, cidr.trim())),
  );
  return taken && `${address} is inside the cluster's ${taken}, ${networking[taken]}.`;
}
