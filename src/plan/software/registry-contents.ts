import type { DesiredCluster } from '../../model/desired.js';
import { isLoggedIn } from '../../model/observed.js';
import type { ClusterRegistry, RegistryFacts, RegistryImages } from '../../model/registry.js';
import { formatList } from '../../util/words.js';
import { type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** The record's copy in the cluster must fit into a Secret. */
const MOST_RECORDED = 1000;

export function hasRegistryRole(address: string, { hosts }: Pick<DesiredCluster, 'hosts'>): boolean {
  return hosts.some((host) => host.address === address && host.roles.includes('registry'));
}

/** Nothing for a host that was not read, or that has no rootfs image's files. */
export function registryOn({ access, facts }: MatchedHost): RegistryFacts | undefined {
  return access === 'logged-in' ? facts.health?.registry : undefined;
}

export function imagesOn(entry: MatchedHost): RegistryImages {
  return registryOn(entry)?.images ?? {};
}

/** The images that are in the registries of the `lost` hosts, and neither in those `kept` nor in a cluster image. */
export function listOnlyOn(
  lost: readonly MatchedHost[],
  kept: readonly MatchedHost[],
  { record }: PlanInput,
): string[] {
  const { address, supplied = [], pushed = [] } = record.registry ?? {};
  const elsewhere = new Set([...supplied, ...kept.flatMap((entry) => Object.keys(imagesOn(entry)))]);
  const there = lost.flatMap((entry) =>
    entry.address === address && !isRead(entry) ? pushed : Object.keys(imagesOn(entry)),
  );
  return [...new Set(there)].filter((name) => !elsewhere.has(name));
}

/** Of a registry that muster has not filled, it does not know which images came with a cluster image. */
export function describeImages(names: readonly string[], { record }: PlanInput): string {
  return `${formatList(names, 10)}${record.registry?.supplied ? '' : ', unless spec.image holds them'}`;
}

/** What a registry that is filled anew will lack, because the one before it cannot be read. */
export function lossWarning(input: PlanInput): string | undefined {
  const { record, request, observed } = input;
  const { entries } = matchHosts(input);
  const kept = entries.filter(({ address }) => !request.force?.includes(address));
  const former = entries.find(({ address }) => address === record.registry?.address);
  if (!former?.recorded || !record.identity || observed.assumed || (kept.includes(former) && isRead(former)))
    return undefined;
  const lost = listOnlyOn([former], kept, input);
  if (lost.length > 0)
    return `These images were only in the registry on ${former.name}: ${describeImages(lost, input)}. Push them again, with any that were pushed since the last apply.`;
  return isRead(former)
    ? undefined
    : `Any image that was pushed to ${former.name} since the last apply must be pushed again.`;
}

/** The record's registry, with the images that it was just seen to have. */
export function learnRegistry({ record: { registry }, observed }: PlanInput): ClusterRegistry | undefined {
  const probe = registry && observed.hosts.get(registry.address);
  const seen = isLoggedIn(probe) ? probe.facts.health?.registry : undefined;
  if (!registry || !seen || seen.state === 'absent') return registry;
  const supplied = new Set(registry.supplied);
  const pushed = Object.keys(seen.images).filter((name) => !supplied.has(name));
  return { ...registry, pushed: pushed.length > 0 ? pushed.slice(0, MOST_RECORDED) : undefined };
}

function isRead(entry: MatchedHost): boolean {
  return (registryOn(entry)?.state ?? 'absent') !== 'absent';
}
