import { advice, muster } from '../../model/advice.js';
import type { Author } from '../../model/author.js';
import { isInMaintenance, isRebootDue } from '../../model/downtime.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord, HostRecord, RecordChange } from '../../model/record.js';
import type { Plan } from '../../model/step.js';
import { isSameJson } from '../../util/equal.js';
import { formatList } from '../../util/words.js';
import type { PlanBuilder } from '../builder.js';

/** Which hosts a `node reboot` is for. All are addresses. */
export interface RebootChoice {
  /** Sorted, and empty for `--all`. */
  readonly named: readonly string[];
  readonly hosts: readonly string[];
  /** Who began the unfinished run that this one resumes. */
  readonly resumes?: Author;
}

/** A command that names the same hosts as one that has not finished takes only those that are left. */
export function chooseReboots(record: ClusterRecord, addresses: readonly string[]): RebootChoice {
  const named = addresses.toSorted();
  const all = listCandidates(record).filter((host) => named.length > 0 || !isInMaintenance(host));
  const left = all.filter(isRebootDue).filter(({ reboot }) => isSameJson(reboot.named, named));
  if (left[0]) return { named, hosts: left.map(({ address }) => address), resumes: left[0].reboot };
  return { named, hosts: named.length > 0 ? named : all.map(({ address }) => address) };
}

export function warnOfChoice(
  { named, hosts, resumes }: RebootChoice,
  record: ClusterRecord,
  builder: PlanBuilder,
): void {
  const others = listCandidates(record).filter(
    ({ address }) => !hosts.includes(address) && (named.length === 0 || named.includes(address)),
  );
  const resting = named.length === 0 ? others.filter(isInMaintenance) : [];
  const names = (some: readonly HostRecord[]): string => formatList(some.map(({ name }) => name));
  if (resting.length > 0) builder.warn(`In maintenance, and left alone: ${names(resting)}.`);
  const done = others.filter((host) => !resting.some((each) => each === host));
  if (!resumes || done.length === 0) return;
  builder.warn(
    advice`This finishes the reboot that ${resumes.who} began at ${resumes.at}, so it skips ${names(done)}. To start over, first run: ${muster('abort')}`,
  );
}

/** Notes each host that the plan reboots. One that needs no reboot after all is no longer due. */
export function recordReboots(
  { named, hosts }: RebootChoice,
  plan: Plan,
  record: ClusterRecord,
  author: Author,
): RecordChange {
  const planned = new Set(plan.steps.map(({ host }) => host));
  const put = [...record.hosts.values()].flatMap((host): HostRecord[] => {
    if (!hosts.includes(host.address)) return [];
    if (!planned.has(host.address)) return host.reboot ? [{ ...host, reboot: undefined }] : [];
    return isSameJson(host.reboot?.named, named) ? [] : [{ ...host, reboot: { ...host.reboot, ...author, named } }];
  });
  return { put };
}

export function cannotTell(name: string): Problem {
  return {
    code: 'reboot-unknown',
    message: `${name} cannot say whether it needs a reboot: it is neither Debian, Ubuntu nor SUSE, and has no needs-restarting that works.`,
    next: 'Install dnf-plugins-core there, or leave out --if-required.',
  };
}

function listCandidates({ hosts }: ClusterRecord): HostRecord[] {
  return [...hosts.values()].filter(({ phase }) => phase !== 'tombstone');
}
