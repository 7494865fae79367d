import type { Opening } from '../../model/host-setup.js';
import { apiServerArgument } from '../../model/kubeadm.js';
import type { NodeRole } from '../../model/record.js';
import type { NetworkSettings } from '../../model/settings.js';
import { groupBy } from '../../util/group.js';
import type { PlanInput } from '../plan-input.js';
import { activeVip } from '../vip/active-vip.js';

const from = (source: Opening['from'], protocol: 'tcp' | 'udp', ports: string): Opening => ({
  from: source,
  protocol,
  ports,
});

const NETWORK_OPENINGS: Readonly<Record<NetworkSettings['name'], readonly Opening[]>> = {
  // VXLAN.
  flannel: [from('hosts', 'udp', '8472')],
  // VXLAN, Typha and Calico's own API server.
  calico: [from('hosts', 'udp', '4789'), from('hosts', 'tcp', '5473'), from('hosts', 'tcp', '5443')],
  // VXLAN, health checks and Hubble.
  cilium: [from('hosts', 'udp', '8472'), from('hosts', 'tcp', '4240'), from('hosts', 'tcp', '4244')],
};

/** The ports that a host of this role needs open. */
export function openingsFor(role: NodeRole, input: PlanInput): Opening[] {
  const { desired, record } = input;
  const { apiPort, externalEtcd } = record.identity ?? desired;
  // Masters that still run keepalived would each take the VIP if they could not hear each other.
  const apiVip = desired.settings.apiVip ?? activeVip(input);
  const { network } = desired.settings;
  const range = apiServerArgument(desired.kubeadm, 'service-node-port-range') ?? '';
  const nodePorts = /^\d+-\d+$/.test(range) ? range : '30000-32767';
  const master: Opening[] = [
    from('anywhere', 'tcp', String(apiPort)),
    ...(externalEtcd ? [] : [from('masters', 'tcp', '2379-2380')]),
    ...(apiVip ? [{ from: 'masters', protocol: 'vrrp' } as const] : []),
  ];
  return [
    ...(role === 'master' ? master : []),
    from('anywhere', 'tcp', nodePorts),
    from('anywhere', 'udp', nodePorts),
    from('hosts', 'tcp', '10250'),
    ...(network ? NETWORK_OPENINGS[network.name] : []),
  ];
}

const SOURCES = { anywhere: 'anywhere', hosts: "the cluster's hosts", masters: 'the masters' };

/** One line for each source: `2379-2380/tcp, vrrp from the masters`. */
export function describeOpenings(openings: readonly Opening[]): string[] {
  return [...groupBy(openings, (opening) => opening.from)].map(([source, group]) => {
    const names = group.map(({ protocol, ports }) => (ports === undefined ? protocol : `${ports}/${protocol}`));
    return `${names.join(', ')} from ${SOURCES[source]}`;
  });
}
