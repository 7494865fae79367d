import type { Document, KubeadmDocuments } from '../../model/desired.js';

const DEFAULTS: KubeadmDocuments = {
  init: {},
  join: {},
  cluster: { networking: { podSubnet: '100.64.0.0/10', serviceSubnet: '10.96.0.0/22' } },
  kubelet: { cgroupDriver: 'systemd' },
  kubeProxy: {},
};

/**
 * Lists that a higher layer replaces rather than extends, because an extra server from a lower layer would be wrong.
 */
const REPLACED_LISTS = new Set(['clusterDNS']);

/** The lowest layer comes first. */
export function overDefaults(...layers: readonly KubeadmDocuments[]): KubeadmDocuments {
  const stack = (name: keyof KubeadmDocuments): Document =>
    layers.map((layer) => layer[name]).reduce(merge, DEFAULTS[name]);
  return {
    init: stack('init'),
    join: stack('join'),
    cluster: stack('cluster'),
    kubelet: stack('kubelet'),
    kubeProxy: stack('kubeProxy'),
  };
}

/** The fields without the header, blank values, or repeated entries of a list. */
export function bodyOf(fields: Document | undefined): Document {
  const { apiVersion, kind, metadata, ...body } = fields ?? {};
  return withoutBlanks(body);
}

/** Whether a value holds only what is unset or false, as most do in a generated file. */
export function isUnset(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isUnset);
  return value === undefined || value === false;
}

function merge(base: Document, over: Document): Document {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const below = base[key];
    if (Array.isArray(below) && Array.isArray(value) && !REPLACED_LISTS.has(key)) return [key, extend(below, value)];
    return [key, isMapping(below) && isMapping(value) ? merge(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/**
 * Lists are concatenated, as in sealos. But an entry replaces earlier ones of its name, and an empty list clears all.
 */
function extend(base: readonly unknown[], over: readonly unknown[]): unknown[] {
  const nameOf = (item: unknown): unknown => (isMapping(item) ? item.name : undefined);
  const replaced = new Set<unknown>(over.map(nameOf).filter((name) => name !== undefined));
  return over.length === 0 ? [] : distinct([...base.filter((item) => !replaced.has(nameOf(item))), ...over]);
}

/** An empty list stays: `taints: []` is how a master is told to run workloads. */
function withoutBlanks(document: Document): Document {
  const entries = Object.entries(document).flatMap(([key, value]): [string, unknown][] => {
    if (Array.isArray(value)) return [[key, distinct(value)]];
    if (!isMapping(value)) return value === undefined ? [] : [[key, value]];
    const section = withoutBlanks(value);
    // The kubelet takes `evictionHard: {}` for "no thresholds", and its absence for the default ones.
    return Object.keys(section).length > 0 || key === 'evictionHard' ? [[key, section]] : [];
  });
  return Object.fromEntries(entries);
}

function distinct(items: readonly unknown[]): unknown[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

function isMapping(value: unknown): value is Document {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
