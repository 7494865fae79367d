/** What a host says of the settings that a cluster depends on. */
export interface SetupFacts {
  /** The values of `REPORTED_SYSCTLS`. One that the kernel does not have is absent. */
  readonly sysctls: Readonly<Record<string, string>>;
  /** Swap is on, or /etc/fstab turns it on at boot. */
  readonly hasSwap: boolean;
  readonly hasNetworkManager: boolean;
  /** Those that are switched on. */
  readonly firewalls: readonly Firewall[];
  /** `5.2` */
  readonly bash: string;
}

/** What `install` makes of a host, beyond its software. */
export interface HostSetup {
  readonly modules: readonly string[];
  /** Each is set to 1. */
  readonly sysctls: readonly string[];
  readonly turnsSwapOff: boolean;
}

export const IPV4_FORWARDING = 'net.ipv4.ip_forward';
export const IPV6_FORWARDING = 'net.ipv6.conf.all.forwarding';
export const IPV4_BRIDGE_FILTER = 'net.bridge.bridge-nf-call-iptables';
export const IPV6_BRIDGE_FILTER = 'net.bridge.bridge-nf-call-ip6tables';
export const REPORTED_SYSCTLS = [IPV4_FORWARDING, IPV6_FORWARDING, IPV4_BRIDGE_FILTER, IPV6_BRIDGE_FILTER];

export type Firewall = 'ufw' | 'firewalld';

export type Opening = Readonly<
  { from: 'anywhere' | 'hosts' | 'masters' } & (
    { protocol: 'tcp' | 'udp'; /** `6443` or `2379-2380` */ ports: string } | { protocol: 'vrrp'; ports?: undefined }
  )
>;

/** What one host's firewall lets in for the cluster. The host keeps it as its mark `firewall`. */
export interface FirewallRules {
  readonly firewalls: readonly Firewall[];
  readonly openings: readonly Opening[];
  /** The node addresses of the other hosts, and of the masters among them. */
  readonly hosts: readonly string[];
  readonly masters: readonly string[];
  /** The pod and service ranges. Everything from them is let in, and everything from or to them is forwarded. */
  readonly ranges: readonly string[];
}
