import { mergeMappings } from '../util/mapping.js';
import type { DesiredCluster, DesiredHost, Document } from './desired.js';
import type { HostRecord } from './record.js';
import type { NodeMarks, OwnedMarks, Taint } from './workload.js';

/** What a host's group in the Clusterfile gives it. */
export interface Group extends NodeMarks {
  /** Its role, and the other words in `roles`, such as `gpu`. */
  readonly roles: readonly string[];
  /** KubeletConfiguration keys, over the cluster's. */
  readonly kubelet: Document;
}

type Member = Pick<HostRecord, 'address' | 'role' | 'standsInFor'>;

const indexes = new WeakMap<readonly DesiredHost[], ReadonlyMap<string, DesiredHost>>();

/** A stand-in has the group of the host that failed, and its own over that. */
export function groupOf({ hosts }: Pick<DesiredCluster, 'hosts'>, { address, role, standsInFor }: Member): Group {
  const index = indexes.get(hosts) ?? new Map(hosts.map((host) => [host.address, host]));
  indexes.set(hosts, index);
  const [failed, own] = [index.get(standsInFor ?? ''), index.get(address)];
  return {
    roles: rolesOf(role, [...(failed?.roles ?? []), ...(own?.roles ?? [])]),
    labels: { ...failed?.labels, ...own?.labels },
    taints: mergeTaints(failed?.taints, own?.taints),
    kubelet: mergeMappings(failed?.kubelet ?? {}, own?.kubelet),
  };
}

/** A host that is listed as `[node, master]` is only a master. */
export function rolesOf(role: string, words: readonly string[]): string[] {
  return [role, ...words.filter((word) => !['master', 'node', 'spare'].includes(word))];
}

/** A Node has one taint for each key and effect. */
export function taintId({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}

/** As kubectl and the kubelet write it. */
export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

export function mergeTaints(base: readonly Taint[] = [], over: readonly Taint[] = []): Taint[] {
  return [...new Map([...base, ...over].map((taint) => [taintId(taint), taint])).values()];
}

export function ownedMarks({ labels, taints }: NodeMarks): OwnedMarks {
  return { labels: Object.keys(labels).sort(), taints: taints.map(taintId).sort() };
}

/** The marks that others have put on a Node. */
export function withoutOwned({ labels, taints }: NodeMarks, owned: OwnedMarks | undefined): NodeMarks {
  return {
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => !owned?.labels.includes(key))),
    taints: taints.filter((taint) => !owned?.taints.includes(taintId(taint))),
  };
}
