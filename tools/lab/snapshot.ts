import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** One line for each file, package, unit, kernel setting, mount, address and firewall rule of a host. */
export type Snapshot = ReadonlySet<string>;

export const snapshotScript = readFileSync(join(import.meta.dirname, 'snapshot.sh'), 'utf8');

/** iptables makes its tables and built-in chains at first use, and cannot delete them. Empty, they do nothing. */
const isFrame =
  /^(|\}|table ip6? (filter|mangle|nat|raw) \{|chain (INPUT|OUTPUT|FORWARD|(PRE|POST)ROUTING) \{|type .* policy accept;)$/;

/** `hostLines` is what the script printed, and `ruleset` is nft's listing. */
export function toSnapshot(hostLines: string, ruleset: string): Snapshot {
  const rules = ruleset.split('\n').map((line) => line.trim());
  const firewall = rules.filter((rule) => !isFrame.test(rule)).map((rule) => `firewall ${rule}`);
  return new Set([...hostLines.split('\n'), ...firewall]);
}

/** Lines such as `+ file /etc/x 644 root:root 3 bytes` and `- swap /dev/vdb`. A change gives one of each. */
export function differences(before: Snapshot, after: Snapshot): string[] {
  const onlyIn = (one: Snapshot, other: Snapshot) => [...one].filter((line) => !other.has(line)).sort();
  return [...onlyIn(before, after).map((line) => `- ${line}`), ...onlyIn(after, before).map((line) => `+ ${line}`)];
}
