import type { FirewallRules, Opening } from '../../model/host-setup.js';

type Family = 'ipv4' | 'ipv6';

/** A number, because a minimal host has no /etc/protocols. */
const VRRP = 112;

/** The lines of our two chains, for iptables-restore or ip6tables-restore. */
export function iptablesRules(rules: FirewallRules, family: Family): string {
  const openings = rules.openings.flatMap((opening) => {
    const match =
      opening.ports === undefined ? `-p ${VRRP}` : `-p ${opening.protocol} --dport ${opening.ports.replace('-', ':')}`;
    const sources = sourcesOf(opening, rules)?.filter((source) => familyOf(source) === family);
    return sources?.map((source) => `muster-input -s ${source} ${match}`) ?? `muster-input ${match}`;
  });
  const ranges = rules.ranges
    .filter((range) => familyOf(range) === family)
    .flatMap((range) => [`muster-input -s ${range}`, `muster-forward -s ${range}`, `muster-forward -d ${range}`]);
  return [...ranges, ...openings].map((rule) => `-A ${rule} -j ACCEPT\n`).join('');
}

/** Spelled exactly as firewalld lists them, so that the two can be compared as text. */
export function richRules(rules: FirewallRules): string[] {
  return rules.openings.flatMap((opening) => {
    const match =
      opening.ports === undefined
        ? `protocol value="${VRRP}"`
        : `port port="${opening.ports}" protocol="${opening.protocol}"`;
    const from = (source: string): string => `rule family="${familyOf(source)}" source address="${source}"`;
    return (sourcesOf(opening, rules)?.map(from) ?? ['rule']).map((start) => `${start} ${match} accept`);
  });
}

function sourcesOf({ from }: Opening, rules: FirewallRules): readonly string[] | undefined {
  return from === 'anywhere' ? undefined : rules[from];
}

function familyOf(address: string): Family {
  return address.includes(':') ? 'ipv6' : 'ipv4';
}
