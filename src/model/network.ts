import { mergeMappings } from '../util/mapping.js';
import type { Addon } from './addon.js';
import type { DesiredCluster } from './desired.js';
import type { AddonSettings, AddonSource, NetworkSettings } from './settings.js';

export const NETWORK_VERSIONS = { flannel: '0.28.9', calico: '3.32.1', cilium: '1.20.0' } as const;

/** A network's images are large, and every host pulls them at once. */
export const DEFAULT_NETWORK_TIMEOUT_MS = 600_000;

/** The sums of these files in their makers' git repositories. The other files are built at release time. */
const PINNED_SUMS: Readonly<Record<string, string>> = {
  'https://raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/operator-crds.yaml':
    '192f8b2d934ef24b62e86b7e1a6e1762d1c8af26a916f78057bc13fa5ed60f71',
  'https://helm.cilium.io/cilium-1.20.0.tgz': 'c5f013912360d1a334f44ef25f36da59ba3414cdb48f466ee12d0c4fdff27883',
};

interface PodSubnets {
  readonly ipv4?: string;
  readonly ipv6?: string;
}

/** The operator's values go over those of the add-on that has any. */
type Preset = (version: string, subnets: PodSubnets) => AddonSettings[];

/** Each tunnels with VXLAN between the addresses that the Nodes have, so it uses the interface that Kubernetes does. */
const PRESETS: Readonly<Record<NetworkSettings['name'], Preset>> = {
  flannel: (version, { ipv4, ipv6 }) => [
    {
      name: 'flannel',
      kind: 'manifest',
      source: fromUrl(`https://github.com/flannel-io/flannel/releases/download/v${version}/kube-flannel.yml`),
      namespace: 'kube-flannel',
      // These go into its net-conf.json.
      values: {
        ...(ipv4 ? { Network: ipv4 } : { EnableIPv4: false }),
        ...(ipv6 && { EnableIPv6: true, IPv6Network: ipv6 }),
      },
    },
  ],

  calico: (version, { ipv4, ipv6 }) => [
    {
      name: 'calico-crds',
      kind: 'manifest',
      source: fromUrl(
        `https://raw.githubusercontent.com/projectcalico/calico/v${version}/manifests/operator-crds.yaml`,
      ),
      namespace: 'default',
    },
    {
      name: 'calico',
      kind: 'chart',
      source: fromUrl(
        `https://github.com/projectcalico/calico/releases/download/v${version}/tigera-operator-v${version}.tgz`,
      ),
      namespace: 'tigera-operator',
      values: {
        manageCRDs: false,
        goldmane: { enabled: false },
        whisker: { enabled: false },
        installation: {
          calicoNetwork: {
            bgp: 'Disabled',
            ipPools: [ipv4, ipv6].flatMap((cidr) =>
              cidr ? { cidr, encapsulation: 'VXLAN', natOutgoing: 'Enabled' } : [],
            ),
            ...(ipv4 && { nodeAddressAutodetectionV4: { kubernetes: 'NodeInternalIP' } }),
            // A dual-stack Node may have only its IPv4 address on record.
            ...(ipv6 && { nodeAddressAutodetectionV6: ipv4 ? { firstFound: true } : { kubernetes: 'NodeInternalIP' } }),
          },
        },
      },
    },
  ],

  cilium: (version, { ipv4, ipv6 }) => [
    {
      name: 'cilium',
      kind: 'chart',
      source: fromUrl(`https://helm.cilium.io/cilium-${version}.tgz`),
      namespace: 'kube-system',
      values: {
        // Each Node's range then comes from the cluster's pod subnet.
        ipam: { mode: 'kubernetes' },
        ipv4: { enabled: ipv4 !== undefined },
        ipv6: { enabled: ipv6 !== undefined },
        ...(!ipv4 && { underlayProtocol: 'ipv6' }),
        // The chart's two would need two hosts.
        operator: { replicas: 1 },
      },
    },
  ],
};

/** All that a Clusterfile installs, in order: the network first. */
export function wantedAddons({ settings, kubeadm }: DesiredCluster): Addon[] {
  const { podSubnet = '' } = (kubeadm.cluster.networking ?? {}) as { podSubnet?: string };
  const subnets = podSubnet.split(',').map((cidr) => cidr.trim());
  return [...(settings.network ? networkAddons(settings.network, subnets) : []), ...(settings.addons ?? [])];
}

export function networkAddons(network: NetworkSettings, podSubnets: readonly string[]): Addon[] {
  const { name, version = NETWORK_VERSIONS[name], values, timeoutMs = DEFAULT_NETWORK_TIMEOUT_MS } = network;
  const [ipv4, ipv6] = ['.', ':'].map((sign) => podSubnets.find((cidr) => cidr.includes(sign)));
  return PRESETS[name](version, { ipv4, ipv6 }).map((addon) => ({
    ...addon,
    ...(addon.values && { values: mergeMappings(addon.values, values) }),
    timeoutMs,
    network: { name, version },
  }));
}

function fromUrl(url: string): AddonSource {
  return { from: 'url', url, sha256: PINNED_SUMS[url] };
}
