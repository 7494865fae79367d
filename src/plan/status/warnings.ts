import { advice, muster, type Text } from '../../model/advice.js';
import { ENCRYPTION_CONFIG } from '../../model/encryption.js';
import { DEFAULT_ETCD_QUOTA_BYTES } from '../../model/health.js';
import { alarmedMembers, isLoggedIn } from '../../model/observed.js';
import { sortBy } from '../../util/group.js';
import { formatBytes, formatList } from '../../util/words.js';
import { type Inventory, isWorking, type MatchedHost, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { DISK_FULL_PERCENT } from './diagnose-host.js';
import { registryWarnings } from './registry.js';

const DISK_WARNING_PERCENT = 85;
const QUOTA_WARNING_SHARE = 0.8;

/** What works today, and will not for long. */
export function healthWarnings(input: PlanInput, { entries }: Inventory): Text[] {
  return [
    ...loginWarnings(input),
    ...quotaWarnings(input, entries),
    ...registryWarnings(entries, input),
    ...entries.filter(isWorking).flatMap(diskWarnings),
    ...entries.filter(isWorking).flatMap(lostFileWarnings),
  ];
}

/** A file with no password or key, as `import` writes it, relies on the record, and is not wrong. */
export function loginWarnings({ desired, observed }: PlanInput): string[] {
  if (observed.assumed) return [];
  const refused = (field: 'password' | 'keyPath' | 'keyData'): string[] =>
    desired.hosts.flatMap(({ address, login }) => {
      const probe = observed.hosts.get(address);
      return login[field] !== undefined && isLoggedIn(probe) && probe.login[field] !== login[field] ? address : [];
    });
  const passwords = refused('password');
  const keys = [...refused('keyPath'), ...refused('keyData')].filter((address) => !passwords.includes(address));
  return [
    ...(passwords.length > 0 ? [`The password that worked on ${formatList(passwords)} is not the Clusterfile's.`] : []),
    ...(keys.length > 0 ? [`The login that worked on ${formatList(keys)} is not the Clusterfile's key.`] : []),
  ];
}

function quotaWarnings({ observed }: PlanInput, entries: readonly MatchedHost[]): Text[] {
  const uses = entries.flatMap(({ name, member, facts }) => {
    const quota = facts?.health && (facts.health.etcdQuotaBytes ?? DEFAULT_ETCD_QUOTA_BYTES);
    return member?.store && quota ? [{ name, quota, share: member.store.bytes / quota }] : [];
  });
  const [fullest] = sortBy(uses, ({ share }) => -share);
  if (!fullest || fullest.share < QUOTA_WARNING_SHARE || alarmedMembers(observed.etcd, 'NOSPACE').length > 0) return [];
  const use = `${Math.floor(fullest.share * 100)}% of its quota of ${formatBytes(fullest.quota)}`;
  return [advice`The etcd on ${fullest.name} is at ${use}. At 100% it takes no writes. Run: ${muster('etcd defrag')}`];
}

function diskWarnings({ name, facts }: WorkingHost): string[] {
  return (facts.health?.disks ?? [])
    .filter(({ usedPercent }) => usedPercent >= DISK_WARNING_PERCENT && usedPercent < DISK_FULL_PERCENT)
    .map(({ mountPoint, usedPercent }) => `On ${name}, ${mountPoint} is ${usedPercent}% full.`);
}

/** A program that has read such a file runs on until its next start. */
function lostFileWarnings({ name, facts: { files = [], encryption } }: WorkingHost): Text[] {
  const hasLostKey = encryption?.flag === ENCRYPTION_CONFIG && !encryption.config;
  const lost = [
    ...(hasLostKey ? [ENCRYPTION_CONFIG] : []),
    ...files.filter(({ found }) => !found).map(({ path }) => path),
  ];
  return lost.length > 0
    ? [advice`${name} has lost ${formatList(lost)}. Before anything there restarts, run: ${muster('apply')}`]
    : [];
}
