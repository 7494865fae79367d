import type { Document } from '../../model/desired.js';

/** The user's fields over our defaults, without the header, what is blank, or a list's repeated entries. */
export function overDefaults(defaults: Document, fields: Document | undefined): Document {
  const { apiVersion, kind, metadata, ...body } = fields ?? {};
  return merge(defaults, tidy(body));
}

/** Whether a value says nothing, as most do in a generated file. */
export function isVacant(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isVacant);
  return value === undefined || value === false;
}

function merge(base: Document, over: Document): Document {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const below = base[key];
    return [key, isMapping(below) && isMapping(value) ? merge(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** An empty list stays: `taints: []` is how a master is told to run workloads. */
function tidy(document: Document): Document {
  const entries = Object.entries(document).flatMap(([key, value]): [string, unknown][] => {
    if (Array.isArray(value)) return [[key, distinct(value)]];
    if (!isMapping(value)) return value === undefined ? [] : [[key, value]];
    const section = tidy(value);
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
