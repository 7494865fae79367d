/** The commands that muster may install from a host's distribution, each with its package in apt and in dnf. */
export const PACKAGES = {
  conntrack: { apt: 'conntrack', dnf: 'conntrack-tools' },
  curl: { apt: 'curl', dnf: 'curl' },
  ethtool: { apt: 'ethtool', dnf: 'ethtool' },
  gzip: { apt: 'gzip', dnf: 'gzip' },
  ipset: { apt: 'ipset', dnf: 'ipset' },
  iptables: { apt: 'iptables', dnf: 'iptables-nft' },
  ipvsadm: { apt: 'ipvsadm', dnf: 'ipvsadm' },
  keepalived: { apt: 'keepalived', dnf: 'keepalived' },
  nft: { apt: 'nftables', dnf: 'nftables' },
  socat: { apt: 'socat', dnf: 'socat' },
  tar: { apt: 'tar', dnf: 'tar' },
} as const;

export type PackagedCommand = keyof typeof PACKAGES;
